//! The input is an expression over `self`, which is tried with a schema and without one. What it gives has the type that
//! the checker said, brackets around it change nothing, and a run needs a budget of just what it costs.

#![no_main]

use std::sync::LazyLock;

use kubeloom_api::value::{Value, json};
use kubeloom_cel::{Authorizer, Check, Decision, Environment, Failure, Program, Scope, Type};

const BUDGET: u64 = 10_000_000;

/// The object that the rules of `conformance/cel.tsv` read.
static OBJECT: LazyLock<Value> = LazyLock::new(|| {
    json!({
        "s": "hello.world", "u": "żółw", "e": "", "namespace": "x", "nul": null, "i": 3, "n": 1.5, "b": true,
        "d": "1h30m", "t": "2024-03-10T23:30:00+02:00", "ios": "50%", "ioi": 4, "l": ["a", "b"], "li": [1, 2, 3],
        "empty": [], "lo": [{"name": "a", "port": 1}, {"name": "b"}], "o": {"a": "x"}, "m": {"a": "1", "b.c/d": "2"},
    })
});

static SCHEMA: LazyLock<Type> = LazyLock::new(|| {
    let (text, list) = (|| Type::STRING.at_most(64), |item| Type::list(item).at_most(8));
    let texts = ["s", "u", "e", "absent", "__namespace__", "nul"].map(|name| (name, text()));
    let others = [
        ("i", Type::INT),
        ("n", Type::DOUBLE),
        ("b", Type::BOOL),
        ("d", Type::DURATION),
        ("t", Type::TIMESTAMP),
        ("ios", Type::DYN),
        ("ioi", Type::DYN),
        ("l", list(text())),
        ("li", list(Type::INT)),
        ("empty", list(Type::INT)),
        ("lo", list(Type::object("Port", [("name", text()), ("port", Type::INT)]))),
        ("o", Type::object("Inner", [("a", text()), ("z", text())])),
        ("m", Type::map(text(), text()).at_most(8)),
    ];
    Type::object("Spec", texts.into_iter().chain(others))
});

struct Readers;

impl Authorizer for Readers {
    fn authorize(&self, check: &Check) -> Decision {
        Decision { allowed: check.verb == "get", ..Decision::default() }
    }
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    for ty in [&*SCHEMA, &Type::DYN] {
        let environment = Environment::default().with_bind().with_authorizer().variable("self", ty.clone());
        let Ok(program) = Program::compile(source, &environment) else { continue };
        let mut scope = Scope::default();
        scope.bind_as("self", &OBJECT, ty);
        scope.authorize(&Readers, Check::default());
        let run = |program: &Program, mut budget| {
            let outcome = scope.run(program, &mut budget);
            (outcome.map(|output| (output.type_name(), format!("{output:?}"))), budget)
        };

        let (outcome, left) = run(&program, BUDGET);
        let cost = BUDGET - left;
        // A `dyn` passes for any type, and so may the fields `ios` and `ioi`.
        if let Ok((name, _)) = &outcome
            && [Type::BOOL, Type::INT, Type::UINT, Type::DOUBLE, Type::STRING].contains(program.result_type())
            && ty != &Type::DYN
            && !source.contains("dyn")
            && !source.contains("io")
        {
            assert_eq!(*name, program.result_type().to_string());
        }
        // A run that meets the limit takes long enough to be made only once.
        if outcome == Err(Failure::CostLimit) {
            return;
        }
        if cost > 0 {
            assert_eq!(run(&program, cost - 1).0, Err(Failure::OutOfBudget));
        }
        // They may take it past the deepest nesting that is allowed.
        if let Ok(bracketed) = Program::compile(&format!("({source}\n)"), &environment) {
            assert_eq!(bracketed.max_cost(), program.max_cost());
            assert_eq!(run(&bracketed, cost), (outcome, 0));
        }
    }
});
