use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, test_kill_process};

use crate::process::{Ended, KUBELOOM, Kubeloom};

const MARKS_FIRST: &str = "k get cm done && exit; k create cm done; k create job work --image=etl";
const KILL: &str = "kill:create:configmaps:default/done:1";

fn start(options: &[&str], script: &str) -> Kubeloom {
    let script = format!("k() {{ '{KUBELOOM}' \"$@\"; }}; set -e; {script}");
    Kubeloom::start(&[&["explore"], options, &["--", "sh", "-c", &script]].concat(), "")
}

fn explore(options: &[&str], script: &str) -> Ended {
    start(options, script).end()
}

#[track_caller]
fn assert_ended(ended: &Ended, code: i32, words: &[&str]) {
    assert!(
        ended.code == code && words.iter().all(|it| ended.stdout.contains(it) || ended.stderr.contains(it)),
        "{ended:#?}"
    );
}

#[test]
fn a_finding_has_its_request_its_difference_and_a_token_that_replays() {
    let finding = format!(
        "Finding 1: killed just after `create configmaps default/done` was stored\n  the end state differs\n    \
         missing  jobs.batch default/work\n    missing  pods default/work-*****\n  --replay {KILL}\n"
    );
    assert_ended(&explore(&[], MARKS_FIRST), 1, &[&finding, "4 findings from 8 disturbances", "tried: 0 of 8"]);
    assert_ended(&explore(&["--replay", KILL], MARKS_FIRST), 1, &[&finding, "1 finding from 1 disturbance "]);
}

#[test]
fn a_sound_program_passes_in_its_namespace_and_its_check_has_the_last_word() {
    let (script, get) =
        ("k get cm done || k create cm done; echo >>$TMPDIR/runs", format!("'{KUBELOOM}' get cm done -n shop"));
    assert_ended(&explore(&["-n", "shop", "--check", &get], script), 0, &["0 findings from 4 disturbances"]);
    let ran_once = "echo the check speaks; test $(wc -l <$TMPDIR/runs) = 1";
    let twice =
        explore(&["--check", ran_once, "--replay", KILL], "echo >>$TMPDIR/runs; k get cm done || k create cm done");
    assert_ended(&twice, 1, &["the check fails: it exited with 1\n    | the check speaks"]);
}

#[test]
fn trouble_exits_with_2() {
    let folder = tempfile::tempdir().unwrap();
    let count = folder.path().join("count").display().to_string();
    let differs = format!("echo >>{count}; for n in $(seq $(wc -l <{count})); do k create cm map-$n; done");
    assert_ended(&explore(&["-j1"], &differs), 2, &["does not repeat itself", "extra    configmaps default/map-2"]);
    assert_ended(&explore(&["--restarts=0"], "echo no licence; exit 3"), 2, &["exited with 3", "| no licence"]);
    assert_ended(&explore(&["--check", "false"], "true"), 2, &["even with no disturbance the check fails"]);
    assert_ended(&explore(&["--replay", "nonsense"], "true"), 2, &["is no token"]);
    assert_ended(&explore(&["--ignore", "cm/audit"], "true"), 2, &["with a plural"]);
    assert_ended(&explore(&["--run-commands"], "true"), 2, &["cannot be copied"]);
    assert_ended(&explore(&["--timeout=100ms"], "sleep 600"), 2, &["the time was up"]);
    assert_ended(&Kubeloom::run(&["explore", "--", "no-such-program"], ""), 2, &["cannot run no-such-program"]);
}

#[test]
fn a_program_that_never_exits_is_left_to_go_quiet_before_each_step() {
    let keeper = "while true; do k get cm kept >/dev/null || k create cm kept; sleep 0.1; done";
    let options = ["--quiet-for=2s", "--replay=kill:create:configmaps:default/kept:2", "--then"];
    let ended = explore(&[&options[..], &[&format!("'{KUBELOOM}' delete cm kept --wait=false")]].concat(), keeper);
    assert_ended(&ended, 0, &["0 findings from 1 disturbance of the program's 2 writes"]);
}

#[test]
fn a_program_that_sleeps_is_not_taken_for_done_or_stuck() {
    let script = "k get cm a || k create cm a; sleep 3; k get cm b || k create cm b; sleep 1";
    let ended = explore(&["--quiet-for=2s", "--replay=kill:create:configmaps:default/b:1"], script);
    assert_ended(&ended, 0, &["0 findings from 1 disturbance of the program's 2 writes"]);
}

#[test]
fn a_name_from_the_time_varies_however_quick_the_program_is() {
    let script = "k create cm backup-$(date +%s)";
    assert_ended(
        &explore(&["--replay=500:create:configmaps::1"], script),
        0,
        &["varies anyway: the name of configmaps backup-*****"],
    );
}

#[test]
fn the_clock_skips_to_the_end_of_a_job_that_is_waited_for() {
    let script =
        "k get job work || k create job work --image=etl; k wait job work --for=condition=Complete --timeout=1h";
    let options = ["--pod-rule=run=12m", "--quiet-for=1s", "--replay=kill:create:jobs.batch:default/work:1"];
    assert_ended(&explore(&options, script), 0, &["0 findings from 1 disturbance "]);
}

#[test]
fn runs_that_collide_go_one_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let port = folder.path().join("port").display().to_string();
    let script = format!("mkdir {port}; sleep 1; rmdir {port}");
    assert_ended(&explore(&[], &script), 0, &["one at a time", "nothing to disturb"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_it_however_it_ends() {
    let is_gone = |pid: &str| {
        let is_zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
        is_zombie || test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_err()
    };
    let pids = |path: &Path| fs::read_to_string(path).unwrap_or_default().lines().map(String::from).collect::<Vec<_>>();
    for (signal, last) in [(None, "true"), (Some(Signal::INT), "wait"), (Some(Signal::KILL), "wait")] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let note = format!("echo $! >>{}", file.path().display());
        let running = start(&[], &format!("sleep 600 & {note}; setsid sleep 600 & {note}; {last}"));
        while pids(file.path()).len() < 2 {
            sleep(Duration::from_millis(10));
        }
        match signal {
            None => assert_eq!(running.end().code, 0),
            Some(Signal::INT) => assert_eq!(running.stop(Signal::INT).code, 130),
            Some(_) => {
                drop(running);
                // Its watchdog acts when it has gone.
                let lingers = |_: &i32| !pids(file.path()).iter().all(|pid| is_gone(pid));
                (0..3000).take_while(lingers).for_each(|_| sleep(Duration::from_millis(10)));
            }
        }
        assert!(pids(file.path()).iter().all(|pid| is_gone(pid)), "{signal:?}");
    }
}
