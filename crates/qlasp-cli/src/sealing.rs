//! `qlasp seal` and `qlasp open`.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use qlasp::internal::{self, Draft, Kind, Readers, unwritable};
use qlasp::{ErrorKind, Identity, PublicAuthority};
use rustix::fs::fstat;

use crate::args::{Open, Seal, Streams};
use crate::failure::Failure;

pub(crate) fn seal(
    Seal {
        authority,
        to,
        revoked,
        streams,
    }: &Seal,
) -> Result<(), Failure> {
    let authority = PublicAuthority::load(authority)?;
    if let Some(path) = revoked {
        let list = internal::list_of([&authority], path)?;
        if list.contains(to) {
            return Err(
                Failure::authentication(format!("the name {to:?} is revoked"))
                    .hint("seal it to the name that has replaced it"),
            );
        }
    }
    if named(&streams.output).is_none() && io::stdout().is_terminal() {
        return Err(
            Failure::usage("a sealed file is binary, and the output is a terminal")
                .hint("give -o FILE, or redirect the output"),
        );
    }
    streams.run(Readers::Anyone, |input, output| {
        authority.seal(to.as_str(), SystemTime::now(), input, output)
    })
}

pub(crate) fn open(Open { identity, streams }: &Open) -> Result<(), Failure> {
    let identity = Identity::load(identity)?;
    streams.run(Readers::Owner, |input, output| identity.open(input, output))
}

/// `None` for a standard stream.
fn named(path: &Option<PathBuf>) -> Option<&Path> {
    path.as_deref().filter(|&path| path != "-")
}

/// Whether `path` is a device or a pipe, or leads to this process's own output as `/dev/stdout` does.
fn is_stream(path: &Path) -> bool {
    rustix::fs::stat(path).is_ok_and(|target| {
        let (output, log) = (io::stdout(), io::stderr());
        let same = |fd| {
            fstat(fd).is_ok_and(|own| (own.st_dev, own.st_ino) == (target.st_dev, target.st_ino))
        };
        !path.is_file() || same(output.as_fd()) || same(log.as_fd())
    })
}

impl Streams {
    /// An output file appears only if `convert` succeeds.
    fn run(
        &self,
        readers: Readers,
        convert: impl FnOnce(&mut dyn Read, &mut dyn Write) -> Result<(), qlasp::Error>,
    ) -> Result<(), Failure> {
        let source = named(&self.input);
        let mut input: Box<dyn Read> = match source {
            Some(path) => Box::new(File::open(path).map_err(|error| {
                Failure::usage(format!("{path:?}: cannot read it: {error}"))
                    .hint("check the path, and that this user may read it")
            })?),
            None => Box::new(io::stdin().lock()),
        };
        let convert = |output: &mut dyn Write| {
            convert(&mut input, output).map_err(|error| match error.kind() {
                ErrorKind::System => error,
                _ => internal::in_file(error, source.unwrap_or("standard input".as_ref())),
            })
        };

        let Some(path) = named(&self.output) else {
            return Ok(convert(&mut io::stdout().lock())?);
        };
        let unwritable = |error| unwritable(path, &error);
        if is_stream(path) {
            let device = File::options().append(true).open(path);
            return Ok(convert(&mut device.map_err(unwritable)?)?);
        }
        if path.exists()
            && let Some(kind) = Kind::of(path)?.filter(|&kind| kind != Kind::Sealed)
        {
            return Err(Failure::usage(format!(
                "{path:?} is {}, so it is not replaced",
                kind.noun()
            ))
            .hint("write to another name, and then move the file if that is what you want"));
        }
        let target = fs::canonicalize(path).unwrap_or(path.into());
        let draft = Draft::new(&target, readers).map_err(unwritable)?;
        convert(&mut draft.file())?;
        Ok(draft.replace().map_err(unwritable)?)
    }
}
