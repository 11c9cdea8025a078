//! The bits of HTTP that every client here needs: headers, links and forms.

use goliash_host::fetch::Reply;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;

pub fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    Some(reply.headers.get(name)?.to_str().ok()?.trim())
}

/// The target of `Link: <…>; rel="next"`, as written.
pub fn next_link(reply: &Reply) -> Option<&str> {
    let values = reply.headers.get_all("link").into_iter().filter_map(|value| value.to_str().ok());
    let mut links = values.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
    let is_next = |parameter: &str| {
        let (name, words) = parameter.split_once('=').unwrap_or_default();
        name.trim().eq_ignore_ascii_case("rel")
            && words.split(['"', ' ', ',']).any(|word| word.eq_ignore_ascii_case("next"))
    };
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target)
}

pub fn form(request: RequestBuilder, fields: &[(&str, &str)]) -> RequestBuilder {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(body)
}
