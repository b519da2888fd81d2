//! From the command line to the library's credentials and options.

use std::env::{self, VarError};

use qlasp::{Login, Name, Options, Password, Users};
use zeroize::Zeroizing;

use crate::args::{Channel, DEFAULT_NAME, PasswordSource};
use crate::failure::Failure;
use crate::report;

impl PasswordSource {
    /// `None` if neither a file nor a variable is named.
    pub(crate) fn read(&self) -> Result<Option<Password>, Failure> {
        let password = self.load()?;
        if password
            .as_ref()
            .map(Password::expose)
            .is_some_and(|text| text.trim() != text)
        {
            report::note(
                "warning: the password begins or ends with a space, which counts as part of it",
            );
        }
        Ok(password)
    }

    fn load(&self) -> Result<Option<Password>, Failure> {
        if let Some(path) = &self.password_file {
            return Ok(Some(Password::from_file(path)?));
        }
        let Some(variable) = &self.password_env else {
            return Ok(None);
        };
        // The name is not repeated, in case someone has given the password itself.
        let text = env::var(variable)
            .map(Zeroizing::new)
            .map_err(|error| match error {
                VarError::NotPresent => {
                    Failure::usage("the variable that --password-env names is not set")
                        .hint("export it, and give its name without a $")
                }
                VarError::NotUnicode(_) => {
                    Failure::usage("the variable that --password-env names is not UTF-8")
                }
            })?;
        Ok(Some(Password::new(&text)?))
    }
}

pub(crate) fn prompt(question: &str) -> Result<Password, Failure> {
    let text = rpassword::prompt_password(question)
        .map(Zeroizing::new)
        .map_err(|error| {
            Failure::usage(format!(
                "cannot ask for the password on the terminal: {error}"
            ))
            .hint("use --password-file or --password-env")
        })?;
    Ok(Password::new(&text)?)
}

/// A users file's realm, unless `--realm` contradicts it.
pub(crate) fn stored_realm(users: &Users, named: Option<&Name>) -> Result<Name, Failure> {
    match (users.realm(), named) {
        (stored, Some(named)) if named != stored => Err(Failure::usage(format!(
            "the users file is of realm {stored:?}, not {named:?}"
        ))
        .hint("leave --realm out, or use another file")),
        (stored, _) => Ok(stored.clone()),
    }
}

impl Channel {
    pub(crate) fn login(&self) -> Result<Login, Failure> {
        let password = self
            .source
            .read()?
            .map_or_else(|| prompt("Password: "), Ok)?;
        let realm = self.realm.as_ref().map_or(DEFAULT_NAME, Name::as_str);
        Ok(Login::new(realm, self.user.as_str(), &password)?)
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::new().handshake_timeout(self.handshake_timeout);
        if let Some(cipher) = self.cipher {
            options = options.cipher(cipher);
        }
        if let Some(suite) = self.suite {
            if !suite.is_default() {
                let strength = suite.strength();
                report::note(format_args!(
                    "warning: suite {suite} is for study: its estimate is {} bits classical and {} quantum",
                    strength.classical, strength.quantum
                ));
            }
            options = options.suite(suite);
        }
        options
    }
}
