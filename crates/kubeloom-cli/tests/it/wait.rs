//! `wait --for=finished`

use crate::served::Served;

fn job(name: &str, script: &str) -> String {
    format!(
        "---\n{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}}}, spec: {{backoffLimit: 0, template: {{spec: {{
          restartPolicy: Never, containers: [{{name: main, image: local, command: [sh, -c, '{script}']}}]}}}}}}}}\n"
    )
}

#[test]
fn the_exit_code_tells_success_from_failure_and_both_from_a_timeout() {
    let cluster = Served::start(&[job("good", "true"), job("bad", "exit 3"), job("slow", "sleep 600")].concat());
    let cases = [
        ("job/bad job/good", 2, "job.batch/bad failed\njob.batch/good succeeded\n", "BackoffLimitExceeded"),
        ("job/good", 0, "job.batch/good succeeded\n", ""),
        ("pods -l job-name=good -o jsonpath={.status.phase}", 0, "Succeeded", ""),
        ("pods -l job-name=bad -o jsonpath={.status.phase}", 2, "Failed", "code 3"),
        ("job/slow --timeout=0", 1, "", "slow"),
        ("job/absent", 1, "", "not found"),
        ("namespace/default", 1, "", "Jobs and pods"),
    ];
    for (line, code, stdout, cause) in cases {
        let ended = cluster.run(&Vec::from_iter(["wait", "--for=finished"].into_iter().chain(line.split(' '))));
        assert_eq!((ended.code, ended.stdout.as_str()), (code, stdout), "{line}: {ended:?}");
        assert!(ended.stderr.contains(cause), "{line}: {ended:?}");
    }
}
