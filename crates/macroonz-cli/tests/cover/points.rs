//! `macroonz cover points`.

use crate::package::assert_has;
use crate::support::Desk;

#[test]
fn each_executed_point_is_a_line_and_a_flawed_file_is_no_success() {
    let points = |text: &str| {
        Desk::new().sh(&format!(
            "unset GITHUB_ACTIONS; printf '{text}' > t.info; macroonz cover points t.info"
        ))
    };
    let whole = points(r"SF:a b.c\nDA:1,0\nDA:2,5\nBRDA:2,0,1,3\nBRDA:2,0,2,-\nend_of_record\n");
    assert_eq!((whole.code, &*whole.out), (0, "line a b.c:2\nbranch a b.c:2 0 1\n"));

    let cut = points(r"SF:a.c\nDA:2,5\n");
    assert_eq!((cut.code, &*cut.out), (2, "line a.c:2\n"));
    assert_has(&cut.err, "cut short");

    assert_has(&points("").err, "names no source file");

    let malformed = points(r"SF:a.c\nDA:two,5\nend_of_record\n");
    assert_eq!((malformed.code, &*malformed.out), (2, ""));
    assert_has(&malformed.err, "`t.info`: line 2: ");
}

#[test]
fn the_wait_for_a_pipe_can_be_interrupted() {
    let script = "mkfifo pipe; macroonz cover points pipe & exec 3>pipe; kill -TERM $!; wait $!";
    let ran = Desk::new().sh(script);
    assert_eq!((ran.code, &*ran.err), (2, "error: interrupted\n"));
}
