//! Names for the variants that HTTP statuses pick.

/// The reason phrases of RFC 9110, and of the few later statuses that APIs declare.
const PHRASES: &str = "200 ok,201 created,202 accepted,203 non authoritative information,\
    204 no content,205 reset content,206 partial content,207 multi status,2XX success,\
    300 multiple choices,301 moved permanently,302 found,303 see other,304 not modified,\
    307 temporary redirect,308 permanent redirect,3XX redirection,400 bad request,401 unauthorized,\
    402 payment required,403 forbidden,404 not found,405 method not allowed,406 not acceptable,\
    408 request timeout,409 conflict,410 gone,411 length required,412 precondition failed,\
    413 content too large,414 uri too long,415 unsupported media type,416 range not satisfiable,\
    417 expectation failed,422 unprocessable content,423 locked,424 failed dependency,\
    428 precondition required,429 too many requests,451 unavailable for legal reasons,\
    4XX client error,500 internal server error,501 not implemented,502 bad gateway,\
    503 service unavailable,504 gateway timeout,5XX server error,default default";

/// A status as OpenAPI writes it, in words.
pub(crate) fn name(status: &str) -> String {
    let known = PHRASES.split(',').find_map(|it| it.strip_prefix(status)?.strip_prefix(' '));
    known.map_or_else(|| format!("status {status}"), str::to_owned)
}
