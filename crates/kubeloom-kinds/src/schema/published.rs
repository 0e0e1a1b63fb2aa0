//! A kind as CEL sees it through OpenAPI, which is what a policy's status holds its expressions to.

use kubeloom_api::schema::Type as Shape;
use kubeloom_cel::{Type, escape};

/// The type of a built-in value, in which an object is called `name`. As upstream, it leaves out what OpenAPI gives no
/// single type, such as a quantity, and so the lists and maps of that too.
pub fn built_in_type(shape: &Shape, name: &str) -> Option<Type> {
    Some(match shape {
        Shape::Bool => Type::BOOL,
        Shape::Int32 | Shape::Int64 => Type::INT,
        Shape::Float => Type::DOUBLE,
        Shape::String => Type::STRING,
        Shape::Bytes => Type::BYTES,
        Shape::Time | Shape::MicroTime => Type::TIMESTAMP,
        Shape::IntOrString => Type::DYN,
        Shape::Any => Type::lazy_object(name, Vec::new),
        Shape::List(list) => Type::list(built_in_type(&list.item, &format!("{name}.@idx"))?),
        Shape::Map(map) => Type::map(Type::STRING, built_in_type(&map.value, &format!("{name}.@elem"))?),
        Shape::Struct(own) => {
            let (own, path) = (own.clone(), name.to_owned());
            Type::lazy_object(name, move || {
                Vec::from_iter(own.fields.iter().filter_map(|field| {
                    let identifier = escape(&field.name)?.into_owned();
                    let ty = built_in_type(&field.ty, &format!("{path}.{identifier}"))?;
                    Some((identifier, ty))
                }))
            })
        }
        _ => return None,
    })
}
