//! The envelope of every stored format: PEM around a version, a payload and a checksum.
//!
//! The envelope is the same in all versions, so damage is never mistaken for a newer format.

use std::fs::File;
use std::path::Path;

use pem_rfc7468::{Decoder, LineEnding};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::kind::Kind;
use super::text;
use crate::wipe::Depth;
use crate::{Error, ErrorKind};

const CHECKSUM_LEN: usize = 8;

/// One type of file. All are PEM but the public key, which has the same body in a line of its own.
#[derive(Debug)]
pub struct Format {
    /// The PEM type.
    pub(crate) label: &'static str,
    /// What a message calls such a file, with its article.
    pub(crate) noun: &'static str,
    pub(crate) version: u8,
    /// Room for the largest payload, in UTF-16.
    pub(crate) max_len: usize,
    /// What to do when a file is of another kind.
    pub(crate) hint: &'static str,
}

impl Format {
    /// Reads the file at `path`, whose payload is damaged unless `parse` accepts it.
    pub fn load<T>(&self, path: &Path, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T, Error> {
        let loaded = text::open(path).and_then(|file| self.read(&file, parse));
        loaded.map_err(|error| error.in_file(path))
    }

    pub(crate) fn read<T>(
        &self,
        file: &File,
        parse: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, Error> {
        let read = || parse(&self.decode(&self.read_text(file)?)?).ok_or_else(|| self.damaged());
        Depth::Loading.after(read)
    }

    pub(crate) fn read_text(&self, file: &File) -> Result<Zeroizing<String>, Error> {
        let bytes = text::read_bytes(file, self.max_len)?;
        match Kind::binary(&bytes) {
            Some(kind) => Err(self.mistaken(kind.noun())),
            // A sequence with a two-byte length, and no start of any text.
            None if bytes.starts_with(&[0x30, 0x82]) => {
                Err(self.mistaken("a certificate or key in DER"))
            }
            None => text::decode(&bytes),
        }
    }

    /// The text of the file that holds `payload`.
    pub fn encode(&self, payload: &[u8]) -> Result<Zeroizing<String>, Error> {
        pem_rfc7468::encode_string(self.label, LineEnding::LF, &self.wrap(payload))
            .map(Zeroizing::new)
            .map_err(|error| Error::new(ErrorKind::System, format!("cannot encode it: {error}")))
    }

    /// Returns the payload.
    fn decode(&self, text: &str) -> Result<Zeroizing<Vec<u8>>, Error> {
        let pem = self.block(text)?;
        let mut decoder = Decoder::new_detect_wrap(pem.as_bytes()).map_err(|_| self.damaged())?;
        let mut body = Zeroizing::new(Vec::new());
        decoder
            .decode_to_end(&mut body)
            .map_err(|_| self.damaged())?;
        let payload = self.payload(&body)?.ok_or_else(|| self.damaged())?;
        Ok(Zeroizing::new(payload.to_vec()))
    }

    /// The version, `payload` and the checksum.
    pub(crate) fn wrap(&self, payload: &[u8]) -> Zeroizing<Vec<u8>> {
        let checksum = self.checksum(self.version, payload);
        Zeroizing::new([&[self.version], payload, &checksum].concat())
    }

    /// The payload, or `None` if `body` is damaged.
    pub(crate) fn payload<'a>(&self, body: &'a [u8]) -> Result<Option<&'a [u8]>, Error> {
        let checked = body.split_first().and_then(|(&version, rest)| {
            let (payload, checksum) = rest.split_last_chunk()?;
            (*checksum == self.checksum(version, payload) && version != 0)
                .then_some((version, payload))
        });
        match checked {
            Some((version, _)) if version > self.version => {
                let message = format!("{} has format {version}, from a newer qlasp", self.this());
                Err(Error::newer(message))
            }
            _ => Ok(checked.map(|(_, payload)| payload)),
        }
    }

    fn this(&self) -> String {
        format!("this {}", self.noun.split_once(' ').unwrap_or_default().1)
    }

    fn mistaken(&self, what: &str) -> Error {
        Error::input(format!("it is {what}, not {}", self.noun)).with_hint(self.hint)
    }

    fn damaged(&self) -> Error {
        Error::input(format!("{} is damaged or cut short", self.this()))
            .with_hint("copy it again, or restore it from a backup")
    }

    /// The file's one PEM block, without the blank lines, spaces and text that mail and editors add.
    fn block(&self, text: &str) -> Result<Zeroizing<String>, Error> {
        let refuse = |message: String| Err(Error::input(message).with_hint(self.hint));
        match labels(text).take(2).collect::<Vec<_>>()[..] {
            [] if Kind::lists_keys(text) => return Err(self.mistaken(Kind::PublicKeys.noun())),
            [] => return refuse(format!("it is not {}", self.noun)),
            [label] if label == self.label => {}
            [label] if shown(label) == self.label => return Err(self.damaged()),
            [label] => {
                let foreign = format!("a PEM file of type {:?}", shown(label));
                return Err(
                    self.mistaken(Kind::labelled(label).map_or(&foreign, |kind| kind.noun()))
                );
            }
            _ => {
                return refuse(format!(
                    "it holds several PEM blocks, and {} has one",
                    self.noun
                ));
            }
        }

        let mut block = Zeroizing::new(String::with_capacity(text.len() + 1));
        for line in lines(text).skip_while(|line| !line.starts_with("-----BEGIN ")) {
            block.extend([line, "\n"]);
            if line.starts_with("-----END ") {
                break;
            }
        }
        Ok(block)
    }

    fn checksum(&self, version: u8, payload: &[u8]) -> [u8; CHECKSUM_LEN] {
        let digest = Sha256::new()
            .chain_update(self.label)
            .chain_update([0, version]);
        let digest = digest.chain_update(payload).finalize();
        std::array::from_fn(|i| digest[i])
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text::lines(text)
        .map(str::trim)
        .filter(|line| !line.is_empty())
}

/// What a message may quote of a PEM type. In a file that has lost its line ends, the secret follows.
pub(crate) fn shown(label: &str) -> String {
    let is_plain = |character: &char| matches!(character, 'A'..='Z' | '0'..='9' | ' ');
    label.chars().take(40).take_while(is_plain).collect()
}

/// The type of each PEM block.
pub(crate) fn labels(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter_map(|line| Some(line.strip_prefix("-----BEGIN ")?.trim_end_matches('-')))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Format;

    const FORMAT: Format = Format {
        label: "QLASP TEST",
        noun: "a test file",
        version: 1,
        max_len: 0,
        hint: "",
    };

    fn sample(format: &Format) -> String {
        format.encode(&[7; 100]).unwrap().to_string()
    }

    #[test]
    fn mail_and_editors_do_no_harm() {
        let clean = sample(&FORMAT);
        for text in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', " \t\n\n  "),
            clean.trim_end().to_owned(),
            format!("Here it is:\n\n{clean}\n-- \nsent from a phone"),
        ] {
            assert_eq!(*FORMAT.decode(&text).unwrap(), [7; 100], "{text}");
        }
    }

    #[test]
    fn every_changed_character_and_every_cut_is_noticed() {
        let clean = sample(&FORMAT);
        for (i, old) in clean.trim_end().char_indices() {
            let mut text = clean.clone();
            text.replace_range(i..=i, if old == 'A' { "B" } else { "A" });
            assert!(
                FORMAT.decode(&text).is_err() && FORMAT.decode(&clean[..i]).is_err(),
                "{i}"
            );
        }
    }

    #[test]
    fn a_refusal_says_what_the_file_is() {
        for (text, cause) in [
            (String::new(), "not a test file"),
            (
                sample(&Format {
                    label: "CERTIFICATE",
                    ..FORMAT
                }),
                "type \"CERTIFICATE\"",
            ),
            (
                sample(&Format {
                    version: 2,
                    ..FORMAT
                }),
                "newer qlasp",
            ),
            (sample(&FORMAT).repeat(2), "several"),
            (sample(&FORMAT).replacen("Bw", "Bx", 1), "damaged"),
        ] {
            let message = FORMAT.decode(&text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_payload_comes_back(payload in prop::collection::vec(any::<u8>(), 0..200)) {
            prop_assert_eq!(&*FORMAT.decode(&FORMAT.encode(&payload).unwrap()).unwrap(), &payload);
        }

        #[test]
        fn an_arbitrary_body_is_refused(body in "([A-Za-z0-9+/=:é]{0,6}\n){0,4}") {
            let text = format!("-----BEGIN QLASP TEST-----\n{body}-----END QLASP TEST-----\n");
            prop_assert!(FORMAT.decode(&text).is_err());
        }
    }
}
