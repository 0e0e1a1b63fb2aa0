//! What a host relies on, and that no expression brings it down. Verdicts are compared with upstream's elsewhere, by
//! `cargo xtask differential cel`.

#![allow(clippy::unwrap_used)]

use std::cell::RefCell;

use kubeloom_api::value::{Value, json};
use kubeloom_cel::{Authorizer, Check, CompileError, Decision, Environment, Failure, Program, Scope, Type};

const BUDGET: u64 = 10_000_000;

fn compile(source: &str) -> Result<Program, CompileError> {
    let environment = Environment::default().with_bind().with_authorizer();
    Program::compile(source, &environment.variable("x", Type::DYN).variable("variables", Type::DYN))
}

/// How the result prints, and the cost.
fn run(source: &str, x: &Value) -> (Result<String, Failure>, u64) {
    let (mut scope, mut budget) = (Scope::default(), BUDGET);
    scope.bind("x", x);
    (scope.run(&compile(source).unwrap(), &mut budget).map(|output| format!("{output:?}")), BUDGET - budget)
}

#[test]
fn a_program_can_be_shared_between_threads() {
    let program = compile("x + 1").unwrap();
    let sum = |x: i64| {
        let (json, mut scope) = (json!(x), Scope::default());
        scope.bind("x", &json);
        format!("{:?}", scope.run(&program, &mut 10).unwrap())
    };
    let sums =
        std::thread::scope(|threads| [1, 2].map(|x| threads.spawn(move || sum(x))).map(|own| own.join().unwrap()));
    assert_eq!(sums, ["2", "3"]);
}

#[test]
fn an_exponent_is_written_without_spaces() {
    assert_eq!(run("'%e'.format([x]) == '1.000000×10⁻⁰⁷'", &json!(1e-7)).0.unwrap(), "true");
}

/// Each of the rules holds on kube-apiserver 1.34.3, which also works out the last sum.
#[test]
fn a_huge_quantity_gives_the_right_answer_or_an_error() {
    for rule in [
        "quantity('2e30').isGreaterThan(quantity('1e30'))",
        "quantity('-2e30').isLessThan(quantity('-1e30'))",
        "quantity('1e30').compareTo(quantity('1e31')) == -1",
        "quantity('1e30').add(quantity('1e30')).compareTo(quantity('2e30')) == 0",
        "quantity('1e30').add(1).sub(quantity('1e30')).compareTo(quantity('1')) == 0",
        "quantity('1e30').asApproximateFloat() == 1e30",
        "quantity('1e25').asApproximateFloat() == 1e25",
        "quantity('1e100').asApproximateFloat() > 9e99",
        "!quantity('1e30').isInteger()",
    ] {
        assert_eq!(run(rule, &Value::Null).0.unwrap(), "true", "{rule}");
    }
    let refusal = run("quantity('1e60').add(1)", &Value::Null).0.unwrap_err();
    assert!(format!("{refusal:?}").contains("38 significant digits"), "{refusal:?}");
}

#[test]
fn a_mistake_is_shown_under_its_line() {
    let refusal = compile("'ż' == 'a' &&\n  'ż' == y").unwrap_err().to_string();
    let shown = "ERROR: <input>:2:10: undeclared reference to 'y' (in container '')\n |   'ż' == y\n | ...．.....^";
    assert_eq!(refusal, format!("compilation failed: {shown}"));
}

#[test]
fn a_recursive_type_is_built_only_as_far_as_it_is_used() {
    fn node() -> Type {
        Type::lazy_object("Node", || [("next".to_owned(), node()), ("age".to_owned(), Type::DURATION)])
    }
    let environment = Environment::default().variable("node", node());
    let result = Program::compile("[node.next.?next.age]", &environment).unwrap().result_type().clone();
    assert_eq!(result.to_string(), "list(optional_type(google.protobuf.Duration))");
    assert_eq!(result.erased(), Type::list(Type::DYN));
    let refusal = Program::compile("node.next.size", &environment).unwrap_err();
    assert!(refusal.to_string().contains("1:10: undefined field 'size'"), "{refusal}");
}

#[test]
fn a_lazy_member_is_computed_once_and_only_when_selected() {
    let members = [("sum", "x.sum()"), ("bad", "x[9]"), ("unfit", "y"), ("circular", "variables.circular")];
    let (members, x) = (members.map(|(name, source)| (name, compile(source))), json!([1, 2, 3]));
    let mut scope = Scope::default();
    scope.bind("x", &x);
    scope.bind_lazily("variables", members.iter().map(|(name, program)| (*name, program.as_ref())));
    let run = |source, mut budget| (scope.run(&compile(source).unwrap(), &mut budget).map(|own| own.as_bool()), budget);
    assert_eq!(run("variables.sum == 6", 100), (Ok(Some(true)), 93));
    assert_eq!(run("variables.sum == 6", 100), (Ok(Some(true)), 97));
    assert_eq!(run("variables.sum == 6", 2), (Err(Failure::OutOfBudget), 0));
    let refusal = |source| run(source, 100).0.unwrap_err().to_string();
    assert_eq!(refusal("variables.bad"), r#"composited variable "bad" fails to evaluate: index out of bounds: 9"#);
    assert!(refusal("variables.unfit").starts_with(r#"composited variable "unfit" fails to compile: compilation"#));
    assert!(refusal("variables.circular").ends_with("it depends on itself"));
}

#[test]
fn the_authorizer_is_asked_what_the_expression_spells_and_twice_at_most() {
    #[derive(Default)]
    struct Log(RefCell<Vec<Check>>);
    impl Authorizer for Log {
        fn authorize(&self, check: &Check) -> Decision {
            self.0.borrow_mut().push(check.clone());
            Decision { allowed: check.verb == "get", reason: "by rule".into(), error: None }
        }
    }
    let (log, pods, mut scope) =
        (Log::default(), Check { resource: "pods".into(), ..Check::default() }, Scope::default());
    scope.authorize(&log, pods.clone());
    let run = |source: &str| scope.run(&compile(source).unwrap(), &mut { BUDGET }).map(|output| output.as_bool());
    let two = "authorizer.requestResource.labelSelector('a=b').check('get').allowed() \
        && authorizer.serviceAccount('ns', 'sa').path('/healthz').check('put').reason() == 'by rule'";
    assert_eq!(run(two), Ok(Some(true)));
    let service_account = Some(("ns".into(), "sa".into()));
    let asked = [
        Check { verb: "get".into(), label_selector: "a=b".into(), ..pods },
        Check { verb: "put".into(), path: "/healthz".into(), service_account, ..Check::default() },
    ];
    assert_eq!(*log.0.borrow(), asked);
    assert_eq!(run(&format!("{two} && authorizer.path('/').check('get').allowed()")), Err(Failure::CostLimit));
}

#[test]
fn a_loop_costs_in_proportion_to_its_turns() {
    let cost = |turns: i64| run("x.filter(n, n >= 0).size()", &(0..turns).collect());
    assert_eq!(cost(10), (Ok("10".into()), 153));
    assert_eq!(cost(60_000), (Ok("60000".into()), 900_003));
    assert_eq!(cost(70_000).0, Err(Failure::CostLimit));
}

#[test]
fn work_that_upstream_hardly_charges_for_is_bounded_too() {
    let doubled = |step: &str| format!("[x]{}", format!(".map(x, dyn({step}))").repeat(40));
    let greedy = [
        doubled("x + x"),
        format!("'%s'.format({})", doubled("[x, x]")),
        format!("{{{}: 1}}", doubled("{'a': x, 'b': dyn(optional.of(x))}")),
        "x.replace('x', x)".into(),
        "x.substring(0, 1000).split('').join(x)".into(),
        "'%.2000000000f'.format([1.0])".into(),
    ];
    for source in greedy {
        assert_eq!(run(&source, &json!("x".repeat(100_000))).0, Err(Failure::CostLimit), "{source}");
    }
}

#[test]
fn types_and_values_cannot_grow_without_end() {
    for step in ["{x: x}", "[[[[[[[[x]]]]]]]]"] {
        let refusal = compile(&format!("[1]{}", format!(".map(x, {step})").repeat(60))).unwrap_err();
        assert!(refusal.to_string().ends_with("too large or nest too deeply"), "{refusal}");
    }
    let nested = format!("[x]{}", ".map(x, dyn([[[[[[[[x]]]]]]]]))".repeat(60));
    assert_eq!(run(&nested, &json!(1)).0.unwrap_err().to_string(), "a value nests more than 256 deep");
}

#[test]
fn the_deepest_expression_needs_little_stack() {
    let source = format!("{}x{}", "!(false || true && ".repeat(249), ")".repeat(249));
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || run(&source, &json!(true)).0);
    assert_eq!(thread.unwrap().join().unwrap(), Ok("false".into()));
}

#[test]
fn no_jumble_of_tokens_panics() {
    const PIECES: &str = r#"x x x ( ) [ ] { } , . .? ? : + - * % ! == < in && || 1 0x 9223372036854775807 1u .5 1e ' " ''' \ r b ż `
        'ż' '' '%.2f%' '[ż-\\pż' '(?ż' '\\x{' '//ż:%ż' '1ż' null true has( size( dyn( ip( url( quantity( semver( duration( timestamp(
        x.all(x, x.map(x, x.optMap(x, cel.bind(x, .matches( .format([ .split( .charAt( .lastIndexOf( .getHours( optional.of("#;
    let (pieces, rng) = (Vec::from_iter(PIECES.split_whitespace()), &mut fastrand::Rng::with_seed(1));
    let mut compiled = 0;
    for _ in 0..30_000 {
        let mut source: String = (0..rng.usize(1..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        source += &")".repeat(source.matches('(').count().saturating_sub(source.matches(')').count()));
        if compile(&source).is_ok() {
            compiled += 1;
            assert!(run(&source, &json!("żółw")).1 < 1000, "{source}");
        }
    }
    assert!(compiled > 1000, "{compiled}");
}
