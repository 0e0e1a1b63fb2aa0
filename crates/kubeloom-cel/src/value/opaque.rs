//! The values that only one library's functions look into, and the names of their types.

pub const IP: &str = "net.IP";
pub const CIDR: &str = "net.CIDR";
pub const URL: &str = "kubernetes.URL";
pub const SEMVER: &str = "kubernetes.Semver";
pub const FORMAT: &str = "kubernetes.NamedFormat";
pub const AUTHORIZER: &str = "kubernetes.authorization.Authorizer";
pub const PATH_CHECK: &str = "kubernetes.authorization.PathCheck";
pub const GROUP_CHECK: &str = "kubernetes.authorization.GroupCheck";
pub const RESOURCE_CHECK: &str = "kubernetes.authorization.ResourceCheck";
pub const DECISION: &str = "kubernetes.authorization.Decision";

#[derive(Default, PartialEq)]
pub struct Url {
    pub scheme: String,
    pub user: Option<String>,
    /// With its port.
    pub host: String,
    /// Escaped.
    pub path: String,
    /// What follows the scheme where no slash does, as in `mailto:`.
    pub opaque: String,
    pub query: Option<String>,
    pub fragment: String,
}

impl Url {
    pub fn length(&self) -> usize {
        let parts = [&self.scheme, &self.host, &self.path, &self.opaque, &self.fragment];
        parts.into_iter().chain(&self.user).chain(&self.query).map(String::len).sum()
    }
}

#[derive(Clone, Copy)]
pub struct Quantity {
    pub amount: kubeloom_api::quantity::Quantity,
    /// The power of ten that upstream keeps beside 64 bits of digits, unless it needs more. Only with one that is not
    /// negative does the quantity count as an integer: `1000m` is none.
    pub scale: Option<i32>,
    /// It is a sum or a difference, which upstream fails to compare when it is on the right of `==`.
    pub is_computed: bool,
}

pub struct Format {
    pub name: &'static str,
    /// The length that upstream gives the pattern behind it, for the cost.
    pub pattern_length: u64,
    pub faults: fn(&str) -> Vec<String>,
}

/// What an expression asks of the [`Authorizer`]. What it left out is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Check {
    /// The namespace and the name of the service account that it is about, if not about the request's user.
    pub service_account: Option<(String, String)>,
    /// `get`, `create` and so on.
    pub verb: String,
    /// The path, if it is about no resource.
    pub path: String,
    /// The resource's API group.
    pub group: String,
    /// The resource, in the plural.
    pub resource: String,
    /// Its subresource.
    pub subresource: String,
    /// The object's namespace.
    pub namespace: String,
    /// The object's name.
    pub name: String,
    /// A field selector, not yet parsed.
    pub field_selector: String,
    /// A label selector, not yet parsed.
    pub label_selector: String,
}

/// The [`Authorizer`]'s answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    /// What `allowed()` gives.
    pub allowed: bool,
    /// What `reason()` gives.
    pub reason: String,
    /// What `errored()` and `error()` tell of.
    pub error: Option<String>,
}

/// Answers the `check` calls of the `authorizer` library.
pub trait Authorizer {
    /// Whether the request's user, or the check's service account, may do this.
    fn authorize(&self, check: &Check) -> Decision;
}
