//! The variables of servers, as people write and miswrite them.

use super::*;

const CACHE: &str = "CUDRIVE_REMOTE_CACHE";
const HEADERS: &str = "CUDRIVE_REMOTE_HEADERS";

fn read(vars: &[(&str, &str)]) -> Result<RemoteSettings> {
    let vars = vars
        .iter()
        .map(|&(name, value)| (name.into(), value.into()));
    RemoteSettings::read(&Environment {
        vars: vars.collect(),
        ..Environment::default()
    })
}

#[test]
fn urls_are_read_in_any_spelling() {
    for (text, origin, path) in [
        ("grpc://h:9092", "http://h:9092", ""),
        (" GRPCS://H:443/a//b/\r\n", "https://h", "a/b"),
        ("grpc://[::1]/x", "http://[::1]", "x"),
        ("https://[::1]:80/a%20b/c d", "https://[::1]:80", "a b/c d"),
    ] {
        let (_, url) = url::parse(text.trim()).unwrap();
        assert_eq!((url.origin().as_str(), url.path.as_str()), (origin, path));
        assert!(read(&[(CACHE, text)]).unwrap().cache.is_some());
    }
}

#[test]
fn a_bucket_lies_where_the_variables_say() {
    let minio = ("AWS_ENDPOINT_URL", "http://127.0.0.1:9/");
    for (vars, location) in [
        (
            &[(CACHE, "s3://b/p+q")][..],
            "https://b.s3.us-east-1.amazonaws.com/p%2Bq",
        ),
        (
            &[(CACHE, "s3://a.b"), ("AWS_DEFAULT_REGION", "cn-north-1")],
            "https://s3.cn-north-1.amazonaws.com.cn/a.b",
        ),
        (&[(CACHE, "s3://b/p"), minio], "http://127.0.0.1:9/b/p"),
        (
            &[
                (CACHE, "s3://b"),
                minio,
                ("AWS_ENDPOINT_URL_S3", "https://h/x"),
            ],
            "https://h/x/b",
        ),
    ] {
        let Some(CacheServer::S3(bucket)) = read(vars).unwrap().cache else {
            panic!("{vars:?}");
        };
        assert_eq!(bucket.location.to_string(), location);
    }
}

#[test]
fn lists_are_split_at_commas_or_at_lines() {
    let headers = |text| {
        let headers = read(&[(HEADERS, text)]).unwrap().headers;
        assert!(!format!("{headers:?}").contains("abc"));
        let pair = |header: &Header| format!("{}|{}", header.name, header.value.expose());
        Vec::from_iter(headers.iter().map(pair))
    };
    assert_eq!(
        headers("A=Basic abc==, b: c=d,"),
        ["a|Basic abc==", "b|c=d"]
    );
    assert_eq!(headers("a: x, y\r\n\r\nb=z\r\n"), ["a|x, y", "b|z"]);
    let workers = platform("pool=b,image=docker://x:1,pool=a").unwrap();
    let workers = workers
        .iter()
        .map(|(name, value)| format!("{name} {value}"));
    assert_eq!(
        Vec::from_iter(workers),
        ["image docker://x:1", "pool a", "pool b"]
    );
}

#[test]
fn times_have_units() {
    for (text, millis) in [("3", 3000), ("0.5s", 500), ("20 MS", 20), ("2m", 120_000)] {
        assert_eq!(duration(text), Ok(Duration::from_millis(millis)));
    }
    for text in ["0", "-1", "inf", "nan", "1e30", "s", "3h"] {
        assert!(duration(text).is_err(), "{text}");
    }
}

#[test]
fn an_error_names_the_variable_and_never_its_value() {
    for (variable, value) in [
        (CACHE, "https://user:hunter2@h/p"),
        (CACHE, "https://user:hunter2/x@h"),
        (CACHE, "https://h/p?token=hunter2"),
        (CACHE, "s3://key:hunter2"),
        (CACHE, "s3://hunter2:9000/bucket"),
        (CACHE, "redis://hunter2"),
        (CACHE, "grpc://hunter2/a/blobs"),
        (CACHE, "hunter2"),
        ("CUDRIVE_REMOTE_EXEC", "https://hunter2"),
        (HEADERS, "Bearer hunter2"),
        (HEADERS, "hunter2=="),
        (HEADERS, "a=hunter2\u{7}"),
        (HEADERS, "host=hunter2"),
        ("CUDRIVE_REMOTE_PLATFORM", "hunter2"),
        ("CUDRIVE_REMOTE_TIMEOUT", "hunter2"),
        ("CUDRIVE_REMOTE_READ_ONLY", "hunter2"),
        ("CUDRIVE_REMOTE_STEPS", "hunter2"),
        ("CUDRIVE_REMOTE_JOBS", "hunter2"),
        ("AWS_SECRET_ACCESS_KEY", "hunter2"),
        ("AWS_ENDPOINT_URL", "http://a:hunter2@h"),
        ("AWS_REGION", "hunter2/x"),
    ] {
        let error = read(&[(CACHE, "s3://b"), (variable, value)]).unwrap_err();
        let text = error.render();
        assert!(
            error.cause.contains(variable) && error.fix.is_some(),
            "{text}"
        );
        assert!(!text.contains("hunter2"), "{text}");
    }
}
