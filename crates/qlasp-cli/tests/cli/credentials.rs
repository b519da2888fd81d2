//! Where passwords come from, and `passwd`.

use std::fs;

use crate::harness::*;

/// A folder, and a function from a file's name to its path there.
fn folder() -> impl Fn(&str) -> String {
    let folder = tempfile::tempdir().unwrap();
    move |name| folder.path().join(name).display().to_string()
}

#[test]
fn differently_saved_files_hold_the_same_password() {
    let path = folder();
    let (unix, windows) = (path("unix"), path("windows"));
    fs::write(&unix, "caf\u{e9} noir").unwrap();
    let utf16 = "\u{feff}cafe\u{301} noir\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    fs::write(&windows, utf16.collect::<Vec<_>>()).unwrap();
    greet(
        listen(&format!("--password-file {unix}")),
        &format!("--password-file {windows}"),
    );
}

#[test]
fn a_stray_space_counts_and_is_pointed_out() {
    let path = folder();
    fs::write(path("spaced"), "right \n").unwrap();
    let (_listener, address) = listen(RIGHT);
    connect(&address, &format!("--password-file {}", path("spaced")))
        .end()
        .is(3, "", "ends with a space");
}

#[test]
fn unusable_arguments_exit_2_before_any_connection() {
    let path = folder();
    fs::write(path("empty"), "\n").unwrap();
    for (args, cause) in [
        (String::new(), "required"),
        (format!("{RIGHT} --password"), "cannot be used with"),
        ("--password-env EMPTY".into(), "the password is empty"),
        (
            format!("--password-file {}", path("empty")),
            "the password is empty",
        ),
        (
            format!("--password-file {}", path("missing")),
            "missing\": cannot read it",
        ),
        ("--password-file /dev/zero".into(), "larger than"),
        ("--password-env UNSET".into(), "not set"),
        (format!("{RIGHT} --user a/b"), "not a valid name"),
        (format!("{RIGHT} --suite none"), "only password,"),
        (format!("{RIGHT} --cipher rc4"), "only aes-128-gcm,"),
        (
            format!("{RIGHT} --suite password-paper --cipher aes-128-gcm"),
            "runs only with",
        ),
        (format!("{RIGHT} --handshake-timeout 0s"), "timeout"),
    ] {
        for command in ["listen", "connect"] {
            run(&format!("{command} unix:{} {args}", path("socket"))).is(2, "", cause);
        }
    }
}

#[test]
fn passwd_adds_changes_and_deletes_users() {
    let path = folder();
    let (users, generated) = (path("users"), path("generated"));
    run(&format!("passwd {users} One --realm Example.org {WRONG}")).is(
        0,
        "",
        "added user one in realm example.org",
    );
    run(&format!("passwd {users} one {RIGHT}")).is(0, "", "changed");
    let made_up = run(&format!("passwd {users} two --generate")).output;
    assert_eq!(made_up.trim_end().len(), 24);
    fs::write(&generated, made_up).unwrap();

    let serve = || listen(&format!("--users {users}"));
    let two = format!("--realm example.org --user two --password-file {generated}");
    assert!(greet(serve(), &two)[1].log.contains("authenticated two"));

    run(&format!("passwd {users} two --delete")).is(0, "", "deleted");
    let (listener, address) = serve();
    connect(&address, &two).end().is(3, "", "");
    connect(&address, &format!("--realm example.org --user one {WRONG}"))
        .end()
        .is(3, "", "");
    greet(
        (listener, address),
        &format!("--realm example.org --user one {RIGHT}"),
    );
}

#[test]
fn a_mistake_leaves_the_users_file_as_it_was() {
    let path = folder();
    let (users, notes) = (path("users"), path("notes"));
    run(&format!("passwd {users} one {RIGHT}")).is(0, "", "");
    fs::write(&notes, "notes").unwrap();
    let contents = || [&users, &notes].map(|file| fs::read(file).unwrap());
    let before = contents();
    for (args, cause) in [
        (format!("passwd {users} one --password-env EMPTY"), "empty"),
        (
            format!("passwd {users} one --generate --realm other"),
            "of realm \"qlasp\"",
        ),
        (
            format!("passwd {users} one --generate --delete"),
            "cannot be used with",
        ),
        (format!("passwd {users} two --delete"), "no user"),
        (format!("passwd {notes} one --generate"), "not a users file"),
        (
            format!("passwd {} one --delete", path("missing")),
            "cannot read",
        ),
        (
            format!("listen 127.0.0.1:0 --users {notes}"),
            "not a users file",
        ),
        (
            format!("listen 127.0.0.1:0 --users {users} --realm other"),
            "of realm",
        ),
        (
            format!("listen 127.0.0.1:0 --password-file {users}"),
            "not a password",
        ),
    ] {
        run(&args).is(2, "", cause);
    }
    assert_eq!(contents(), before);

    run(&format!("passwd {users} one --delete")).is(0, "", "");
    run(&format!("listen 127.0.0.1:0 --users {users}")).is(2, "", "has no users");
}
