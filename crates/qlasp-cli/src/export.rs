//! `qlasp export`: a credential in the form that firmware embeds.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, SystemTime};

use qlasp::internal::{self, Draft, Readers, Schedule, date, unwritable};
use qlasp::{Identity, Login, Name, Users};
use qlasp_device::{self as device, Backend, Export, Header};
use zeroize::Zeroizing;

use crate::args::{DEFAULT_NAME, export};
use crate::credential::stored_realm;
use crate::failure::Failure;
use crate::report;
use crate::secret::Secret;

pub(crate) fn run(args: &export::Export) -> Result<(), Failure> {
    let export::Export { output, user, .. } = args;
    // This is reported before any password is asked for.
    if output.symlink_metadata().is_ok() {
        return Err(taken(output));
    }
    if let Some(path) = &args.identity {
        return identity(path, args.at.unwrap_or_else(SystemTime::now), output);
    }
    if let Some(path) = &args.users {
        let users = Users::load(path)?;
        let realm = stored_realm(&users, args.realm.as_ref())?;
        let stretched = internal::stored_password(&users, user).ok_or_else(|| {
            Failure::usage(format!("{path:?} has no user {user:?}"))
                .hint("name one with --user; `qlasp inspect` lists them")
        })?;
        return password(&realm, user, stretched.expose(), output);
    }
    // A slip of the finger would otherwise show only once the device is flashed.
    let typed = args.source.read()?;
    let typed = typed.map_or_else(|| Secret::Password.prompt_twice(), Ok)?;
    let realm = args.realm.as_ref().map_or(DEFAULT_NAME, Name::as_str);
    let login = Login::new(realm, user.as_str(), &typed)?;
    password(
        login.realm(),
        user,
        internal::stretched(&login).expose(),
        output,
    )
}

/// Shows `inspect` an export that a device would accept.
pub(crate) fn read<T>(path: &Path, inspect: impl FnOnce(Export<'_>) -> T) -> Result<T, Failure> {
    // A later format may be longer, and is recognised only by its whole checksum.
    const MAX_LEN: usize = 1 << 20;
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_LEN + 1));
    File::open(path)
        .and_then(|file| file.take(MAX_LEN as u64).read_to_end(&mut bytes))
        .map_err(|error| Failure::usage(format!("{path:?}: {error}")))?;
    const REPEAT: &str = "export it again, and copy it as a binary file";
    let export = Export::parse(&bytes).map_err(|error| {
        let message = format!("{path:?}: {error}");
        match error {
            device::Error::Newer(_) => internal::newer(message).into(),
            _ => Failure::usage(message).hint(REPEAT),
        }
    })?;
    match export {
        Export::Identity(identity) if identity.expand(Backend::detect()).is_err() => {
            let message =
                format!("{path:?}: its key is not that of its name, period and authority");
            Err(Failure::usage(message).hint(REPEAT))
        }
        _ => Ok(inspect(export)),
    }
}

/// `None` if it never expires.
pub(crate) fn validity(identity: &device::Identity<'_>) -> Option<Range<SystemTime>> {
    let (length, period) = (identity.period_length, identity.header.period);
    let schedule = Schedule::new(Some(Duration::from_secs(length))).ok()?;
    schedule.span(period..=period)
}

fn identity(path: &Path, at: SystemTime, output: &Path) -> Result<(), Failure> {
    let identity = Identity::load(path)?;
    let (name, authority) = (identity.name(), identity.authority());
    let period = internal::schedule(authority).period_at(at);
    let sk = internal::key_coefficients(&identity, period).ok_or_else(|| {
        Failure::usage(format!("identity {name:?} has no key for {}", date(at)))
            .hint("give --at a time when it is valid, which `qlasp inspect` shows")
    })?;
    let sk = Zeroizing::new(Vec::from_iter(sk.iter().map(|x| x.to_le_bytes())));
    let misshapen = |_| Failure::other("the key is not of the size that devices take");
    let exported = device::Identity {
        header: Header {
            authority: internal::authority_id(authority),
            period,
        },
        period_length: authority.period().unwrap_or_default().as_secs(),
        name: name.as_str(),
        mpk: internal::packed_mpk(authority)
            .try_into()
            .map_err(misshapen)?,
        sk: sk[..].try_into().map_err(misshapen)?,
    };
    save(Export::Identity(exported), output)?;
    let validity = validity(&exported).map_or("never expires".into(), |span| {
        format!(
            "is valid only from {} to {}",
            date(span.start),
            date(span.end)
        )
    });
    report::note(format_args!(
        "exported the key of {name}, which {validity}: keep {output:?} secret"
    ));
    Ok(())
}

fn password(realm: &Name, user: &Name, stretched: &[u8; 32], output: &Path) -> Result<(), Failure> {
    let exported = device::Password {
        realm: realm.as_str(),
        user: user.as_str(),
        stretched,
    };
    save(Export::Password(exported), output)?;
    report::note(format_args!(
        "exported the password of user {user} in realm {realm}: keep {output:?} secret"
    ));
    Ok(())
}

fn save(export: Export<'_>, path: &Path) -> Result<(), Failure> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(Export::MAX_LEN));
    export
        .write(|piece| bytes.extend(piece))
        .map_err(|error| Failure::usage(error.to_string()))?;
    let created = Draft::of(path, Readers::Owner, &bytes).and_then(Draft::create);
    created.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => taken(path),
        _ => unwritable(path, &error).into(),
    })
}

fn taken(path: &Path) -> Failure {
    Failure::usage(format!(
        "{path:?} exists already, and an export overwrites nothing"
    ))
    .hint("choose another name, or move that file away first")
}
