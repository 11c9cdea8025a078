//! Tells six characters that a person chose from six random ones, by the bits needed to spell them out of
//! word-like letters, abbreviations and numbers. Words are cheap to spell; random characters are not.

/// The cost of each letter after the two before it, written by `scripts/letter-model`.
const LETTERS: &[u8] = include_bytes!("letters.txt");
/// The letters a to z, and the edge of a word.
const SYMBOLS: usize = 27;
const EDGE: usize = SYMBOLS - 1;

const MOST_BITS: u32 = 33;
/// Random letters and digits cost more than random letters, and random hexadecimal less.
const MOST_MIXED_BITS: u32 = 38;
const MOST_HEXADECIMAL_BITS: u32 = 25;
const ABBREVIATION_BITS: u32 = 11;
const JOINT_BITS: u32 = 3;

/// Everyday pieces of names that English spelling does not predict.
const ABBREVIATIONS: &str = "\
    2fa a11y acct ai aks amqp api app argo auth aws az b2b b2c be bff bg cd cdc cdn cfg ci cli cms crm csi \
    csv ctl ctrl data dav db dbs dev dhcp dlq dmz dns dr dwh e2e ec2 ecs efk eks elk env erp etcd etl eu \
    ext fe fpm fs ftp gcp gh git gke gpu gql grpc gw ha hq http https hw i18n iam id idp imap int io iot \
    ip ipsec jitsi job js jvm jwt k3s k8s kafka kms kube kv l10n lb ldap llm log log4j mgmt mgr ml mq mqtt \
    ms mssql mx mysql n8n neo4j net next nfs nginx npm ns ntp nuxt nvme o11y oauth ocr oidc ops os otel \
    p2p pdf pg pgsql php pki poc prd prod proxy psql pvc py qa rdp rds redis ro rpc rtc rtmp rw s3 saml \
    sbx sdk sftp sha sms smtp snmp sns sql sqs srv ssh ssl sso ssr stg svc sync sys tcp tf tls tmp ts tsdb \
    tst tv uat udp ui uk us ux vm vnc vpc vpn vue waf web wg wiki wp ws www xml xmpp xwiki zero zfs zk";

pub(super) fn is_ordinary(text: &str) -> bool {
    let most_bits = match text.bytes().filter(u8::is_ascii_digit).count() {
        0 => MOST_BITS,
        // Digits alone are a date or a number more often than chance.
        digits if digits == text.len() => return true,
        _ if text.bytes().all(|byte| byte.is_ascii_hexdigit()) => MOST_HEXADECIMAL_BITS,
        _ => MOST_MIXED_BITS,
    };
    bits(text) <= most_bits
}

/// The cost of the cheapest way to cut the text into pieces.
fn bits(text: &str) -> u32 {
    let mut cheapest = vec![0_u32];
    for end in 1..=text.len() {
        let ways = (0..end).filter_map(|start| {
            let joint = if start == 0 { 0 } else { JOINT_BITS };
            Some(cheapest[start].saturating_add(joint + piece_bits(&text[start..end])?))
        });
        cheapest.push(ways.min().unwrap_or(u32::MAX));
    }
    cheapest[text.len()]
}

fn piece_bits(piece: &str) -> Option<u32> {
    if ABBREVIATIONS.split(' ').any(|abbreviation| abbreviation == piece) {
        Some(ABBREVIATION_BITS)
    } else if piece.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Some(word_bits(piece))
    } else {
        number_bits(piece.strip_prefix('v').unwrap_or(piece))
    }
}

fn word_bits(word: &str) -> u32 {
    const ROW_LABEL: usize = "ab ".len();
    const ROW: usize = ROW_LABEL + SYMBOLS + "\n".len();
    let (mut first, mut second, mut bits) = (EDGE, EDGE, 0);
    for symbol in word.bytes().map(|letter| usize::from(letter - b'a')).chain([EDGE]) {
        let cost = LETTERS[(first * SYMBOLS + second) * ROW + ROW_LABEL + symbol];
        bits += char::from(cost).to_digit(16).unwrap_or_default();
        (first, second) = (second, symbol);
    }
    bits
}

/// People choose small numbers, padded or not, and years.
fn number_bits(digits: &str) -> Option<u32> {
    let number: u32 = digits.parse().ok()?;
    Some(if (2000..2040).contains(&number) { 8 } else { 3 + (number + 1).ilog2() * 3 / 2 })
}
