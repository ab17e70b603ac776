//! The variables of docs/ci.md let the main branch fill a shared cache, and pull requests read it.

use super::servers::{CacheServer, Nginx};
use crate::support::{Sandbox, Toolkit, repository};

/// Only the writer may write, and only the two tokens may read.
const RULES: &str = r#"set $call "$request_method $http_authorization";
    if ($call !~ "^((GET|HEAD) Bearer reader-token|\w+ Bearer writer-token)$") { return 403; }"#;

/// What GitHub makes of a value on the page, in a run for `event`.
fn evaluate(value: &str, event: &str, server: &Nginx) -> String {
    let mut value = value.trim_start_matches("${{ ").trim_end_matches(" }}");
    if let Some(choices) = value.strip_prefix("github.event_name == 'push' && ") {
        let (on_push, otherwise) = choices.split_once(" || ").unwrap();
        value = if event == "push" { on_push } else { otherwise };
    }
    match value {
        "vars.CACHE_URL" => server.url(),
        "secrets.CACHE_WRITER" => "authorization=Bearer writer-token".into(),
        "secrets.CACHE_READER" => "authorization=Bearer reader-token".into(),
        text => text.trim_matches('\'').into(),
    }
}

/// Compiles a checkout on a new runner. Returns how many steps the shared cache gave.
fn run_job(event: &str, server: &Nginx) -> usize {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let page = fs_err::read_to_string(repository("docs/ci.md")).unwrap();
    for line in page.lines().filter(|it| it.starts_with("      CUDRIVE_")) {
        let (name, value) = line.trim().split_once(": ").unwrap();
        if name != "CUDRIVE_TOOLKIT" {
            sandbox.set(name, evaluate(value, event, server));
        }
    }
    sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
    let source = sandbox.write("a.cpp", "const char *name = __FILE__;\n");
    sandbox.cudrive("--trace=trace -c").arg(source).silent();
    sandbox.text("trace").matches(r#""shared-cache""#).count()
}

#[test]
fn the_main_branch_fills_the_cache_and_pull_requests_read_it() {
    let server = Nginx::with("", RULES);
    assert_eq!(run_job("pull_request", &server), 0);
    let requests = server.requests();
    assert!(
        !requests.is_empty() && requests.iter().all(|line| line.ends_with(" 404")),
        "{requests:?}"
    );
    assert_eq!(run_job("push", &server), 0);
    assert!(run_job("pull_request", &server) > 0);
}
