//! The CEL expression of a device selector. It is checked, though nothing here allocates devices by it.

use std::sync::LazyLock;

use kubeloom_cel::{Environment, Program, Type};

use crate::Field;

const MAX_BYTES: usize = 10 << 10;
const MAX_COST: u64 = 1_000_000;

/// `device`, with the bounds that a ResourceSlice sets.
static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let by_domain = |value| Type::map(Type::STRING.at_most(63), Type::map(Type::STRING.at_most(32), value).at_most(32));
    let fields = [
        ("driver", Type::STRING.at_most(63)),
        ("attributes", by_domain(Type::ANY.at_most(64)).at_most(32)),
        ("capacity", by_domain(Type::QUANTITY).at_most(32)),
    ];
    Environment::default().with_bind().variable("device", Type::object("kubernetes.DRADevice", fields))
});

pub fn validate(expression: Field<'_>) {
    if expression.text().len() > MAX_BYTES {
        return expression.too_long(MAX_BYTES);
    }
    match Program::compile(expression.text(), &ENVIRONMENT) {
        Err(why) => expression.invalid(why),
        Ok(program) if ![Type::BOOL, Type::ANY].contains(program.result_type()) => {
            expression
                .invalid(format_args!("must evaluate to bool or the unknown type, not {}", program.result_type()));
        }
        Ok(program) if program.max_cost() > MAX_COST => expression.forbidden("too complex, exceeds cost limit"),
        Ok(_) => {}
    }
}
