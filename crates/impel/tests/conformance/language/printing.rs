//! `dbg!`.

use std::process::Command;

use impel::prelude::*;

use super::mapped;
use crate::devices::{devices, is_host};

#[derive(Clone, Copy, Debug, Element)]
struct Sample {
    at: (i8, bool),
    levels: [f32; 2],
}

#[test]
fn dbg_gives_its_value_back() {
    for dev in devices() {
        let op = op!(|v: u32| {
            dbg!(Sample { at: (-3, v > 1), levels: [0.5, v as f32 + 0.25] });
            dbg!(v.checked_sub(1));
            dbg!(v % 5) + 1
        });
        assert_eq!(mapped(&dev, &[7], op), Ok(vec![3]));
        dev.sync().unwrap();
    }
}

#[test]
fn dbg_prints_once_on_each_device() {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["dbg_gives_its_value_back", "--nocapture"]).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let (all, gpus) = (devices().count(), devices().filter(|dev| !is_host(dev)).count());
    assert_eq!(text.matches("] v % 5 = 2\n").count(), all, "{text}");
    assert_eq!(text.matches("] v.checked_sub(1) = Some(6)\n").count(), gpus, "{text}");
    assert_eq!(text.matches(" = { at: (-3, true), levels: [0.5, 7.25] }\n").count(), gpus, "{text}");
    assert_eq!(text.matches(&format!("[{}:21:13]", file!())).count(), all, "{text}");
}
