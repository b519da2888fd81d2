//! The files of `tests/frozen`, which every release must open.

use std::fs;
use std::path::Path;

use base64ct::{Base64, Encoding};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::site::Site;

const FLEET: &str = "hz73tvptypyklguyh4sjb4he5i";
const TIMELESS: &str = "q6xrhbbvv5ygcdraa7exjhh43y";
const THEN: &str = "--valid-from 2026-12-01 --valid-for 100d";
const PASSPHRASE: &str = "--passphrase-file password";

fn released() -> Site {
    let site = Site::empty();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/frozen/1");
    for folder in ["", "fleet", "keys", "timeless"] {
        fs::create_dir_all(site.path(folder)).unwrap();
        for entry in fs::read_dir(stored.join(folder))
            .unwrap()
            .map(Result::unwrap)
        {
            if entry.path().is_file() {
                fs::copy(entry.path(), site.path(folder).join(entry.file_name())).unwrap();
            }
        }
    }
    site
}

/// Later releases may say more.
#[track_caller]
fn includes(found: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key} in {found}");
    }
}

#[track_caller]
fn talk(site: &Site, server: &str, client: &str, [server_name, client_name]: [&str; 2]) {
    let (listener, address) = site.listen(server);
    let connected = site.connect(&address, client);
    connected.is(0, "pong", &format!("authenticated {server_name}"));
    let served = listener.end();
    served.is(0, "ping", &format!("authenticated {client_name}"));
}

#[test]
fn each_file_still_says_what_it_said() {
    let site = released();
    let facts = json!({
        "users": {"type": "users", "realm": "example.org", "users": ["backup", "büro"]},
        "laptop": {"type": "secret-key", "name": "laptop", "fingerprint": "5mouuuhsiuzg2rolle7smccrpa"},
        "laptop.pub": {"type": "public-key", "name": "laptop", "fingerprint": "5mouuuhsiuzg2rolle7smccrpa"},
        "vault.pub": {"keys": [{"name": "vault", "suite": "pinned", "fingerprint": "glkubjoc62tsg4niaswraiedsy"}]},
        "vault-1024.pub": {"suite": "pinned-1024", "name": null, "fingerprint": "cf7o5m3zt3docos2sjohhlyt7q"},
        "fleet/authority.pub": {"type": "authority", "authority": FLEET, "period_seconds": 7_776_000},
        "fleet/master.key": {"type": "master-key", "authority": FLEET, "passphrase": false},
        "fleet/revoked": {"type": "revocations", "revoked": ["stolen"], "serial": 1_798_231_341},
        "timeless/master.key": {"authority": TIMELESS, "passphrase": true, "period_seconds": null},
        "keys/gateway.identity": {
            "type": "identity", "name": "gateway", "authority": FLEET,
            "valid_from": "2026-09-04T00:00:00Z", "valid_until": "2027-06-01T00:00:00Z",
        },
        "message.sealed": {"type": "sealed", "authority": FLEET, "period_number": 231},
        "identity.bin": {"type": "identity-export", "name": "sensor-17", "period_number": 231},
        "password.bin": {"type": "password-export", "realm": "example.org", "user": "backup"},
    });
    for (file, expected) in facts.as_object().unwrap() {
        includes(&site.json(&format!("inspect {file}")), expected);
    }
}

#[test]
fn each_credential_still_authenticates() {
    let site = released();
    let login = "--realm example.org --user büro --password-file password";
    talk(&site, "--users users", login, ["example.org", "büro"]);
    for (size, vault) in [("", "vault"), ("-1024", "cf7o5m3zt3docos2sjohhlyt7q")] {
        let server = format!("--key vault{size} --peer-key laptop{size}.pub");
        let client = format!("--key laptop{size} --peer-key vault{size}.pub");
        talk(&site, &server, &client, [vault, "laptop"]);
    }

    site.must(&format!(
        "authority issue timeless hub --out keys {PASSPHRASE}"
    ));
    let server = "--identity keys/hub.identity --allow * --revoked timeless/revoked";
    let client = "--identity keys/beacon.identity --peer hub";
    talk(&site, server, client, ["hub", "beacon"]);
}

#[test]
fn an_authority_still_issues_the_same_keys_and_remembers_its_names() {
    let site = released();
    site.must(&format!("authority issue fleet gateway --out again {THEN}"));
    site.must(&format!(
        "authority issue timeless beacon --out again {PASSPHRASE}"
    ));
    for file in ["gateway.identity", "beacon.identity"] {
        assert!(site.read(&format!("again/{file}")) == site.read(&format!("keys/{file}")));
    }

    let members = site.json("authority list fleet");
    let sensor =
        json!({"name": "sensor-17", "revoked": false, "valid_until": "2027-06-01T00:00:00Z"});
    includes(&members[1], &sensor);
    includes(&members[2], &json!({"name": "stolen", "revoked": true}));
    let refused = site.run("authority issue fleet stolen --out again");
    refused.is(3, "", "is revoked");
    site.must("authority revoke fleet gateway");
    let list = site.json("inspect fleet/revoked");
    includes(&list, &json!({"revoked": ["gateway", "stolen"]}));
}

#[test]
fn a_sealed_file_still_opens_and_so_does_an_old_identity_renewed() {
    let site = released();
    site.must("authority renew fleet --out renewed");
    for folder in ["keys", "renewed"] {
        let opened = site.must(&format!(
            "open --identity {folder}/sensor-17.identity message.sealed"
        ));
        assert_eq!(opened.output.as_bytes(), site.read("message"));
    }
}

#[test]
fn exports_are_still_what_firmware_embeds() {
    let site = released();
    site.must("export --identity keys/sensor-17.identity --at 2027-01-01 -o identity.new");
    site.must("export --users users --user backup -o password.new");
    assert!(site.read("identity.new") == site.read("identity.bin"));
    assert!(site.read("password.new") == site.read("password.bin"));
}

const NEWER: u8 = 200;

/// An envelope's body with another version, and the checksum for that.
fn newer_body(label: &str, body: &[u8]) -> Vec<u8> {
    let checked = [&[NEWER], &body[1..body.len() - 8]].concat();
    let checksum = Sha256::digest([label.as_bytes(), &[0], &checked].concat());
    [&checked, &checksum[..8]].concat()
}

fn newer_base64(label: &str, text: &str) -> String {
    Base64::encode_string(&newer_body(label, &Base64::decode_vec(text).unwrap()))
}

fn newer(file: &str, mut bytes: Vec<u8>) -> Vec<u8> {
    match file {
        "fleet/ledger.sqlite" => bytes[63] = NEWER,
        "message.sealed" => {
            let tag = bytes.windows(8).position(|word| word == b"qlasp-v1");
            bytes[tag.unwrap() + 7] = b'9';
        }
        "identity.bin" => {
            let body = bytes.split_off(13);
            bytes.extend(newer_body("QLASP EXPORT", &body));
        }
        "laptop.pub" => {
            let line = String::from_utf8(bytes).unwrap();
            let old = line.split(' ').nth(1).unwrap();
            bytes = line
                .replace(old, &newer_base64("QLASP PUBLIC KEY", old))
                .into();
        }
        _ => {
            let text = String::from_utf8(bytes).unwrap();
            let [begin, body @ .., end] = &text.lines().collect::<Vec<_>>()[..] else {
                panic!("{file} is not PEM")
            };
            let label = begin.trim_matches('-').strip_prefix("BEGIN ").unwrap();
            let body = newer_base64(label, &body.concat());
            let lines: Vec<_> = body.as_bytes().chunks(64).collect();
            bytes = [begin.as_bytes(), &lines.join(&b'\n'), end.as_bytes()].join(&b'\n');
        }
    }
    bytes
}

#[test]
fn a_file_of_a_newer_format_is_called_that_and_is_left_alone() {
    for (file, command) in [
        ("users", "passwd users backup --generate"),
        (
            "laptop",
            "listen 127.0.0.1:0 --key laptop --peer-key vault.pub",
        ),
        (
            "laptop.pub",
            "listen 127.0.0.1:0 --key vault --peer-key laptop.pub",
        ),
        (
            "keys/gateway.identity",
            "listen 127.0.0.1:0 --identity keys/gateway.identity --allow *",
        ),
        (
            "fleet/authority.pub",
            "seal --authority fleet/authority.pub --to gateway",
        ),
        (
            "keys/gateway.identity",
            "authority issue fleet gateway --out keys",
        ),
        ("keys/gateway.identity", "authority renew fleet --out keys"),
        ("fleet/master.key", "authority renew fleet --out keys"),
        ("fleet/revoked", "authority revoke fleet gateway"),
        ("fleet/ledger.sqlite", "authority list fleet"),
        (
            "message.sealed",
            "open --identity keys/sensor-17.identity message.sealed",
        ),
        ("identity.bin", "inspect identity.bin"),
    ] {
        let site = released();
        let bytes = newer(file, site.read(file));
        site.write(file, &bytes);
        let refused = site.run(command);
        refused.is(2, "", "from a newer qlasp");
        refused.is(2, "", "hint: upgrade qlasp");
        assert!(site.read(file) == bytes, "{file}");
    }
}
