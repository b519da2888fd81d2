//! Once whatever held a secret has been dropped, no copy is on the heap or the stack.

use std::cell::RefCell;
use std::hint::black_box;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use qlasp::internal::{self, KeyPair, Kind};
use qlasp::probe::{self, Started};
use qlasp::reuse::{Limits, Pending, Responder};
use qlasp::{Certificate, Client, Error, Identity, Login, Options, Password, SecretKey};
use qlasp::{Server, Suite, Users};
use qlasp_authority::MasterFile;
use qlasp_lattice::{Backend, Q12289N512, Q12289N1024, Ring, Small};
use qlasp_schemes::ibe::{self, IdentityKey, MasterKey};
use qlasp_schemes::newhope::{Cca, Cpa};
use qlasp_schemes::ntru::{Ntru, Set1};
use qlasp_schemes::pake::{self, Pake, pak, ppk};
use qlasp_schemes::signature::SigningKey;
use qlasp_schemes::{Kem, Secret, bcns15, ding};

use crate::generator::handshake;
use crate::memory::{Remains, unwatched};
use crate::targets::files::{SAMPLES, Sample, payload};
use crate::targets::keys::{self, AUTHORITY, CERTIFIED, IDENTITY, LOGIN, MASTER, PASSWORD, SMALL};
use crate::targets::keys::{authenticating, endpoints, seeded, with_file};

type Secrets = Rc<RefCell<Vec<Vec<u8>>>>;

/// Gathers what was left where, so that one run shows it all.
#[derive(Default)]
struct Findings(Vec<String>);

impl Findings {
    fn look(&mut self, what: impl AsRef<str>, remains: &Remains, secrets: &[impl AsRef<[u8]>]) {
        assert!(!secrets.is_empty());
        for (number, secret) in secrets.iter().enumerate() {
            let places = remains.places(secret.as_ref());
            if !places.is_empty() {
                self.0.push(format!(
                    "{}: secret {number} is in {places:?}",
                    what.as_ref()
                ));
            }
        }
    }

    /// The secrets are all that `work` draws from the generator, and all that it notes.
    fn run(&mut self, what: impl AsRef<str>, work: impl FnOnce(&dyn Fn(&[u8]))) {
        let secrets = Secrets::default();
        let (drawn, noted) = (Rc::clone(&secrets), Rc::clone(&secrets));
        probe::watch_draws(Some(Box::new(move |bytes| {
            unwatched(|| drawn.borrow_mut().push(bytes.to_vec()));
            true
        })));
        let note = |bytes: &[u8]| unwatched(|| noted.borrow_mut().push(bytes.to_vec()));
        let remains = Remains::of(|| work(&note));
        probe::watch_draws(None);
        self.look(what, &remains, &secrets.take());
    }

    #[track_caller]
    fn expect_none(self) {
        assert!(self.0.is_empty(), "{:#?}", self.0);
    }
}

fn utf16(text: &str) -> Vec<u8> {
    let units = [0xfeff].into_iter().chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}

/// The secret end of a payload, and of its text in two encodings.
fn secrets_of(sample: &Sample) -> [Vec<u8>; 3] {
    let len = match sample.kind {
        Kind::Users => 32,
        _ => 2048,
    };
    let text = sample.text.rsplit_once("\n-----END").unwrap().0;
    let text = &text[text.len() - len..];
    [
        sample.payload[sample.payload.len() - len..].into(),
        text.into(),
        utf16(text)[2..].into(),
    ]
}

fn load(kind: Kind, path: &Path) -> Result<(), Error> {
    match kind {
        Kind::Users => Users::load(path).map(drop),
        Kind::SecretKey => SecretKey::load(path).map(drop),
        Kind::Identity => Identity::load(path).map(drop),
        _ => MasterFile::load(path).map(drop),
    }
}

fn secret_samples() -> impl Iterator<Item = &'static Sample> {
    SAMPLES
        .iter()
        .filter(|sample| sample.kind != Kind::Authority)
}

#[test]
fn loading_a_file_leaves_nothing_however_it_was_saved_and_even_if_it_is_refused() {
    let mut findings = Findings::default();
    for sample in secret_samples() {
        let text = &sample.text;
        for (form, bytes, loads) in [
            ("UTF-8", text.clone().into_bytes(), true),
            ("UTF-16", utf16(text), true),
            (
                "UTF-16 with a note",
                utf16(&format!("{text}{}", "\u{9375}".repeat(text.len()))),
                true,
            ),
            ("Latin-1", [text.as_bytes(), &[0xe9; 9000]].concat(), false),
            ("cut", text[..text.len() - 9].into(), false),
            ("changed", text.replacen("\nA", "\nB", 1).into(), false),
        ] {
            let remains = with_file(&bytes, |path| {
                Remains::of(|| {
                    Kind::of(path).unwrap();
                    assert_eq!(load(sample.kind, path).is_ok(), loads);
                })
            });
            findings.look(
                format!("{:?}, {form}", sample.kind),
                &remains,
                &secrets_of(sample),
            );
        }
    }
    findings.expect_none();
}

#[test]
fn a_secret_file_that_is_taken_for_a_sealed_one_leaves_nothing() {
    let (mut findings, identity) = (Findings::default(), &*IDENTITY);
    for sample in secret_samples() {
        let text = sample.text.as_bytes();
        let remains = Remains::of(|| assert!(identity.open(text, std::io::sink()).is_err()));
        findings.look(
            format!("{:?}", sample.kind),
            &remains,
            &[&text[40..text.len() - 40]],
        );
    }
    findings.expect_none();
}

/// As with `--key <(pass show key)`.
#[test]
fn loading_from_a_pipe_leaves_nothing() {
    let mut findings = Findings::default();
    for sample in secret_samples() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let writing = std::thread::spawn(move || writer.write_all(sample.text.as_bytes()));
        let path = format!("/proc/self/fd/{}", reader.as_raw_fd());
        let remains = Remains::of(|| load(sample.kind, path.as_ref()).unwrap());
        writing.join().unwrap().unwrap();
        findings.look(
            format!("{:?}", sample.kind),
            &remains,
            &[&sample.text[40..sample.text.len() - 40]],
        );
    }
    findings.expect_none();
}

#[test]
fn writing_a_file_leaves_nothing() {
    let (mut findings, key) = (Findings::default(), &keys::PINNED[0]);
    let remains = with_file(b"", |path| {
        Remains::of(|| key.save(path.with_file_name("key")).unwrap())
    });
    findings.look("a secret key", &remains, &secrets_of(&SAMPLES[1]));
    let remains = with_file(SAMPLES[0].text.as_bytes(), |path| {
        Remains::of(|| {
            Users::edit(path, &"realm".parse().unwrap(), |_| Ok::<_, Error>(())).unwrap()
        })
    });
    findings.look("users", &remains, &secrets_of(&SAMPLES[0]));
    let remains = Remains::of(|| drop(internal::identity_file(&IDENTITY)));
    findings.look("an identity", &remains, &secrets_of(&SAMPLES[3]));
    findings.expect_none();
}

pub(crate) fn stretched() -> Vec<u8> {
    with_file(b"", |path| {
        let path = path.with_file_name("users");
        Users::edit(&path, LOGIN.realm(), |users| users.insert(&LOGIN)).unwrap();
        payload(&std::fs::read_to_string(path).unwrap())
            .last_chunk::<32>()
            .unwrap()
            .into()
    })
}

#[test]
fn a_password_and_its_stretched_form_are_gone_after_a_handshake() {
    let (mut findings, secrets) = (Findings::default(), [PASSWORD.into(), stretched()]);
    let remains = with_file(PASSWORD.as_bytes(), |path| {
        Remains::of(|| {
            let login = Login::new("realm", "user", &Password::load(path).unwrap()).unwrap();
            let client = Client::password(login.clone(), Options::new()).unwrap();
            let server = Server::password(login, Options::new()).unwrap();
            handshake(&client, &server)
                .into_iter()
                .for_each(Result::unwrap);
        })
    });
    findings.look("a login", &remains, &secrets);
    findings.run("a new password", |note| {
        note(Password::generate().unwrap().expose().as_bytes())
    });
    findings.expect_none();
}

#[test]
fn a_certificates_key_is_gone_after_loading() {
    let (mut findings, (key, certificate)) = (Findings::default(), &*CERTIFIED);
    let (text, seed) = (key.serialize_pem(), &key.serialized_der()[16..48]);
    let remains = with_file((certificate.pem() + &text).as_bytes(), |path| {
        Remains::of(|| drop(Certificate::load(path, path).unwrap()))
    });
    findings.look("the key", &remains, &[seed, &text.as_bytes()[52..92]]);
    findings.expect_none();
}

#[test]
fn a_handshake_leaves_none_of_its_seeds() {
    let mut findings = Findings::default();
    for suite in authenticating() {
        // The fixtures are made now, and not while they are watched.
        endpoints(suite).unwrap();
        findings.run(suite.name(), |_| {
            let (client, server) = endpoints(suite).unwrap();
            handshake(&client, &server)
                .into_iter()
                .for_each(Result::unwrap);
        });
    }
    findings.expect_none();
}

/// The adapter wipes the stack, which the test above shows.
#[test]
fn an_exchange_leaves_its_key_nowhere_on_the_heap() {
    let mut findings = Findings::default();
    for suite in authenticating() {
        let ((client, server), mut key) = (endpoints(suite).unwrap(), [0; 32]);
        let mut remains = Remains::of(|| {
            let started = Started::new(&client).unwrap();
            let (share, _) = probe::answer(&server, started.share()).unwrap();
            key = *started.finish(&share).unwrap().expose();
        });
        remains.stack.clear();
        findings.look(suite.name(), &remains, &[key]);
    }
    findings.expect_none();
}

#[test]
fn groups_key_reuse_and_sealing_leave_no_seed_and_no_key() {
    let mut findings = Findings::default();
    for &suite in Suite::ALL.iter().filter(|suite| suite.uses_certificates()) {
        findings.run(suite.name(), |note| {
            let mut pair = KeyPair::generate(suite).unwrap();
            let (share, _) = internal::encapsulate(suite, pair.public_key()).unwrap();
            note(&pair.decapsulate(&share).unwrap());
        });
    }
    findings.run("key reuse", |note| {
        let mut responder = Responder::new(Limits::new());
        let (pending, request) = Pending::start(Limits::new()).unwrap();
        let (_, response) = responder.answer((), &request).unwrap();
        let (first, mut initiator) = pending.finish(&response).unwrap();
        let ((), _, response) = responder.reuse(&initiator.request().unwrap()).unwrap();
        note(first.expose());
        note(initiator.finish(&response).unwrap().expose());
    });
    let (authority, identity, mut sealed) = (&*AUTHORITY, &*IDENTITY, Vec::new());
    findings.run("sealing", |note| {
        authority
            .seal("node", UNIX_EPOCH, PASSWORD.as_bytes(), &mut sealed)
            .unwrap();
        identity.open(&sealed[..], std::io::sink()).unwrap();
        note(&SAMPLES[3].payload[SAMPLES[3].payload.len() - 4000..][..1024]);
    });
    findings.expect_none();
}

/// How many bytes of data a value leaves when it is dropped, beyond what its padding could hold, which
/// is 32 for each polynomial. This finds a secret in any form, such as its NTT or a sampler's tree.
fn residue<T>(make: impl FnOnce() -> T) -> usize {
    let mut value = None;
    Remains::of(|| value = Some(Box::new(make())));
    let remains = Remains::of(|| drop(black_box(value.take())));
    // Pointers and lengths have no high bits.
    let words = remains.heap.iter().flat_map(|block| block.as_chunks().0);
    let left = words.filter(|&&word| u64::from_ne_bytes(word) >> 48 != 0);
    (8 * left.count()).saturating_sub(size_of::<T>() / 32)
}

fn ephemeral<K: Kem>() -> usize {
    let mut public_key = vec![0; K::PUBLIC_KEY_LEN];
    residue(|| {
        K::new(Backend::detect())
            .generate(&mut seeded(0), &mut public_key)
            .unwrap()
    })
}

#[test]
fn each_secret_type_leaves_only_zeros_beside_its_pointers_padding_and_digests() {
    type P = pake::Compact;
    let (backend, secret) = (Backend::detect(), Secret::from(&[7; 32]));
    let (sk, pake) = (MASTER.extract(0, b"node").unwrap(), Pake::<P>::new(backend));
    let credential = || pake.credential(b"", b"i", b"j", &secret);
    let small = || Small::<Q12289N1024>::from_coefficients(backend, &[-3; Q12289N1024::N]).unwrap();
    let (request, rng) = (&mut [0; ppk::request_len::<P>()], &mut seeded(0));
    let basis =
        |bytes: Vec<u8>| qlasp_lattice::trapdoor::Basis::<ibe::Ring>::from_bytes(backend, &bytes);
    let master = basis(MASTER.basis().bytes().collect()).unwrap();
    let signer = qlasp_lattice::trapdoor::Basis::<Q12289N512>::from_coefficients(
        backend,
        SMALL.basis().coefficients(),
    )
    .unwrap();

    assert!(residue(|| [7u8; 999]) > 950);
    assert_eq!(residue(|| secret.clone()), 0);
    let public = MASTER.public_bytes().len();
    let residues = [
        ("Small", residue(small)),
        ("NttPoly", residue(|| small().ntt())),
        ("Poly", residue(|| small().ntt().inverse_ntt())),
        ("Bits", residue(|| small().parity())),
        ("Credential", residue(credential)),
        (
            "ppk::Initiator",
            residue(|| ppk::initiate(&pake, &credential(), rng, request).unwrap()),
        ),
        (
            "pak::Initiator",
            residue(|| pak::initiate(&pake, &credential(), rng, request).unwrap()),
        ),
        ("bcns15::SecretKey", ephemeral::<bcns15::Bcns15>()),
        ("ding::SecretKey", ephemeral::<ding::Randomized>()),
        ("CpaKey", ephemeral::<Cpa<Q12289N512>>()),
        ("CcaKey", ephemeral::<Cca<Q12289N512>>()),
        ("an NTRU key", ephemeral::<Ntru<Set1>>()),
        (
            "IdentityKey",
            residue(|| IdentityKey::new(MASTER.public().identity(0, b"node"), &sk).unwrap()),
        ),
        (
            "SigningKey",
            residue(|| SigningKey::from_basis(backend, signer).unwrap()),
        ),
        (
            "MasterKey",
            residue(|| MasterKey::from_basis(backend, master).unwrap()).saturating_sub(public),
        ),
    ];
    assert!(
        residues.iter().all(|(_, residue)| *residue < 100),
        "{residues:?}"
    );
}
