//! What may be shown of a place that the user has named.

/// A URL without its login and its query, either of which may be a secret. A path stays as it is.
pub fn url(place: &str) -> String {
    let Some((scheme, rest)) = place.split_once("://") else { return place.to_owned() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_url_loses_its_login_and_its_query() {
        assert_eq!(super::url("https://ann:p@ss@git.test:8443/a@b?token=c/d"), "https://git.test:8443/a@b");
        assert_eq!(super::url("app/a@b?.yaml"), "app/a@b?.yaml");
    }
}
