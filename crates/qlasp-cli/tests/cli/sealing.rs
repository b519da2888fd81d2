//! `qlasp seal` and `qlasp open`.

use std::io::Write;
use std::os::unix::fs::MetadataExt;

use crate::harness::{Process, qlasp};
use crate::site::Site;

const SEAL: &str = "seal --authority fleet/authority.pub --to Node";
const OPEN: &str = "open --identity keys/node.identity";

/// With a file of several chunks in `plain`, and the same in `sealed`.
fn site() -> Site {
    let site = Site::with("node other");
    site.write(
        "plain",
        (0..100_000).map(|i| format!("{i}\n")).collect::<String>(),
    );
    site.must(&format!("{SEAL} -o sealed plain"));
    site
}

#[test]
fn a_file_comes_back_for_its_owner_alone_and_after_a_renewal() {
    let site = site();
    site.must("authority renew fleet --out keys --valid-for 3y");
    site.write("opened", "an earlier result");
    site.must(&format!("{OPEN} -o opened sealed"));
    assert!(site.read("opened") == site.read("plain"));
    assert_eq!(
        site.path("opened").metadata().unwrap().mode() & 0o777,
        0o600
    );
    site.must(&format!("{OPEN} -o /dev/null sealed"));
}

#[test]
fn both_work_in_a_pipeline() {
    let site = site();
    let mut seal = site.start(SEAL).input("through two pipes");
    let mut open = qlasp(&format!("{OPEN} -o - -"));
    Process::start(open.current_dir(site.path(".")).stdin(seal.stdout()))
        .end()
        .is(0, "through two pipes", "");
}

#[test]
fn a_failure_names_its_cause_and_leaves_no_output_file() {
    let site = site();
    let mut sealed = site.read("sealed");
    site.write("cut", &sealed[..sealed.len() - 1]);
    sealed[300_000] ^= 1;
    site.write("changed", sealed);
    site.must("authority revoke fleet node");
    site.must("authority init foreign");
    let before = site.list(".");
    for (args, code, cause) in [
        (
            format!("{OPEN} cut"),
            2,
            "\"cut\": this sealed file is damaged",
        ),
        (format!("{OPEN} changed"), 2, "changed"),
        (format!("{OPEN} plain"), 2, "not a sealed file"),
        (format!("{OPEN} absent"), 2, "cannot read"),
        (
            "open --identity keys/other.identity sealed".into(),
            3,
            "not sealed to \"other\"",
        ),
        (
            "open --identity fleet/authority.pub sealed".into(),
            2,
            "public file",
        ),
        (format!("{SEAL} keys"), 2, "cannot read"),
        (
            format!("{SEAL} --revoked fleet/revoked plain"),
            3,
            "revoked",
        ),
        (
            format!("{SEAL} --revoked foreign/revoked plain"),
            2,
            "another authority",
        ),
        (
            "seal --authority fleet/master.key --to node plain".into(),
            2,
            "master key",
        ),
    ] {
        site.run(&format!("{args} -o out")).is(code, "", cause);
        site.run(&format!("{args} -o plain")).is(code, "", cause);
    }
    assert_eq!(
        (site.list("."), site.read("plain").len()),
        (before, 588_890)
    );
}

#[test]
fn naming_standard_output_does_not_replace_the_file_behind_it() {
    let site = site();
    site.write("log", "before\n");
    let log = std::fs::File::options().append(true).open(site.path("log"));
    let mut open = qlasp(&format!("{OPEN} -o /dev/stdout sealed"));
    Process::start(open.current_dir(site.path(".")).stdout(log.unwrap()))
        .end()
        .is(0, "", "");
    assert!(site.read("log").starts_with(b"before\n0\n1\n"));
}

#[test]
fn neither_replaces_a_key() {
    let site = site();
    site.run(&format!("{OPEN} -o keys/node.identity sealed"))
        .is(2, "", "is an identity file");
    site.run(&format!("{SEAL} -o fleet/master.key plain"))
        .is(2, "", "master key");
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_open_leaves_no_plaintext() {
    let site = site();
    let before = site.list(".");
    let mut open = site.start(&format!("{OPEN} -o out"));
    // A pipe holds far less than this, so most of it has been decrypted when the write returns.
    let mut input = open.stdin();
    input.write_all(&site.read("sealed")[..500_000]).unwrap();
    drop(open);
    assert_eq!(site.list("."), before);
}
