"""What marks a change as high risk. Words are compared whole, so "author" is not "auth"."""

from msgspec import Struct

from doneness.model.pack import RiskClass


class Signs(Struct, frozen=True):
    name: RiskClass
    words: str = ""
    """Words of a path that mean only this. Two adjacent words also count when written as one."""
    doubtful_words: str = ""
    """Words of a path that have innocent meanings too, and count only with `context`."""
    context: str = ""
    """A pattern for the lower-cased lines around the change."""
    files: str = ""
    """A pattern for the lower-cased path."""
    lines: str = ""
    """A pattern for a lower-cased line of code that was added or removed, in any file."""
    hazards: str = ""
    """The same, for a line that is a risk to add and none to remove."""
    innocent_files: str = ""
    """A pattern for the lower-cased paths whose words do not count."""


SIGNS = (
    Signs(
        "authentication",
        words="auth authn authentication authenticate authenticator oauth oauth2 oidc openid saml sso login logout "
        "signin password passwords passwd mfa totp jwt webauthn",
        innocent_files=r"(?:^|/)(?:prompts|widgets|icons)/(?:src/)?password[\w-]*\.\w+$",
        doubtful_words="session sessions identity identities token tokens account accounts",
        context=r"user_?id|logged_?in|log_?in\b|password|authenticat|bearer|session_?(?:id|token|key)|expir|secret_?key|revoke",
        lines=r"(?:login|auth|authentication|jwt)_?required|requires?_?(?:auth|login)(?:\b|entic)|is_?authenticated"
        r"|(?:check|verify|hash|compare|reset)_?password|password_?hash|\bjwt\.(?:decode|encode|sign|verify|parse)"
        r"|(?:verify|validate)_?(?:jwt|(?:access|auth|session|api)_?(?:token|key))|\bauthenticate\("
        r"|\bpassword ?[!=]==? ?(?!=|none|null|nil|undefined|[\"']{2})\S",
    ),
    Signs(
        "permissions",
        words="authz authorize authorise authorization authorisation permission permissions acl acls iam rbac abac "
        "accesscontrol sudoers",
        doubtful_words="role roles grant grants capability capabilities policy policies",
        context=r"admin|permission|privilege|\ballow\b|\bdeny\b|forbidden|\bgrant|cap_sys|can_(?:read|write|edit|delete)",
        lines=r"(?:permission|admin|role|staff)s?_?required|(?:has|check|require)_?(?:perm|permission|role)s?\("
        r"|\bis_?(?:admin|superuser|staff)\b|@(?:preauthorize|rolesallowed|secured)|permitall\(|\ballowany\b"
        r"|\brole ?[!=]==? ?[\"']admin|\bgrant (?:all|select|insert|update|delete)\b|chmod\b.{0,60}777\b|\bsetuid\("
        r"|privileged\"?: true|\"action\": ?\"\*\"|0\.0\.0\.0/0",
    ),
    Signs(
        "cryptography",
        words="crypto cryptography crypt cipher ciphers encrypt decrypt encryption hmac",
        doubtful_words="signing signer signature signatures",
        context=r"hmac|private_?key|secret_?key|ed25519|\brsa\b|ecdsa",
        lines=r"\bhmac\.new|createhmac|compare_digest|timingsafeequal|constanttimecompare|\b(?:bcrypt|argon2|scrypt)[.(]"
        r"|pbkdf2|\bfernet\(|\baes\.new|createcipher|cipher\.getinstance|\b(?:en|de)crypt\(",
    ),
    Signs(
        "secrets",
        words="secret secrets credential credentials keystore keyring",
        files=r"\.(?:pem|key|p12|pfx|jks|keystore)$|(?:^|/)(?:\.env(?:\.prod\w*)?|id_rsa|id_ed25519|\.pypirc|\.netrc)$",
    ),
    Signs(
        "security",
        words="security secpolicy csrf xss seccomp apparmor firewall",
        files=r"(?:^|/)codeowners$|^\.specify/mergen\.toml$",
        hazards=r"\bverify ?= ?false|insecureskipverify: ?true|rejectunauthorized: ?false|check_hostname ?= ?false"
        r"|_create_unverified_context|danger_accept_invalid_certs\(true|csrf_exempt|csrf\(\)\.disable"
        r"|allow[-_]origins?\W{1,6}\*",
    ),
    Signs(
        "payments",
        words="payment payments billing payout payouts refund refunds payroll paypal",
        doubtful_words="pay checkout charge charges invoice invoices stripe subscription subscriptions",
        context=r"amount|price|currency|\bcents|_cents|\bcard|payment|\bcart\b|\btax|total",
        lines=r"\bstripe\.[a-z]+\.|\bbraintree\.|payment_?intent|(?:charge|refund|capture)_?(?:card|customer|payment)"
        r"|card_?number|\bcvv\b",
    ),
    Signs(
        "privacy",
        words="privacy pii gdpr dpa ccpa hipaa consent anonymize anonymise personaldata",
        lines=r"(?<![a-z])(?:ssn|pii)(?![a-z])|social_?security|date_?of_?birth|passport_?number|personal_?data",
    ),
    Signs(
        "retention",
        words="retention redaction redact",
        doubtful_words="purge",
        context=r"delete|\busers?\b|records?\b|\bdays\b",
        lines=r"\btruncate table\b|\bdelete from [\w.]+ ?(?:;|[\"']\))|\.all\(\)\.delete\(|\.delete_?many\((?:\{\})?\)"
        r"|bulk_?delete|retention_days",
    ),
    Signs(
        "clinical",
        words="clinical mentalhealth medication medications dosage dosing prescription prescriptions selfharm crisis "
        "regulated",
        doubtful_words="diagnosis patient patients dose triage",
        context=r"patient|symptom|\bicd|\bmg\b|_mg\b|clinic",
        lines=r"\bdos(?:e|age)_?mg|mg_per_kg",
    ),
    Signs("safety", words="safety interlock interlocks"),
    Signs(
        "migration",
        words="migration migrations alembic flyway liquibase",
        files=r"(?:^|/)db/migrate/",
        # The machinery that makes migrations is not one.
        innocent_files=r"migrations/(?:(?:state|operations)/\D+|\D*(?:autodetector|optimizer|questioner)\D*)\.py$",
        lines=r"\b(?:drop (?:table|column|database|schema)|alter table)\b|\bop\.(?:drop|alter)_",
    ),
    Signs(
        "deployment",
        words="deploy deployment deployments terraform k8s helm",
        doubtful_words="prod production",
        context=r"host|url|debug|replica|database|secret|image|region|port\b|timeout",
        files=r"\.(?:tf|tfvars)$|(?:^|/)(?:procfile|fly\.toml|serverless\.ya?ml)$",
        lines=r"\bkubectl (?:apply|delete)|\bterraform (?:apply|destroy)|\bhelm (?:upgrade|install)"
        r"|\bgit push\b.{0,60} (?:--force|-f)\b|environment: ?production",
    ),
    Signs(
        "egress",
        words="egress webhook webhooks networkpolicy",
        doubtful_words="proxy network httpclient",
        context=r"allow_?list|allowed_?hosts|deny_?list|block_?list|proxy_pass|upstream|https?_proxy|ssrf",
    ),
    Signs(
        "supply-chain",
        files=r"\.whl$|(?:^|/)(?:dist|build|releases?)/.*\.(?:zip|tar\.gz|tgz|jar|exe)$|(?:^|/)(?:\.mcp|mcp-server[^/]*)\.json$",
        hazards=r"\"(?:pre|post)install\":|--extra-index-url|\bpull_request_target\b|permissions: ?write-all"
        r"|\b(?:curl|wget) [^|]{1,200}\| ?(?:sudo )?(?:ba)?sh\b",
    ),
)

MANIFESTS = Signs(
    "permissions",
    files=r"(?:^|/)(?:plugin|server|manifest)\.json$|androidmanifest\.xml$",
    context=r"permission|\"(?:command|hooks|scopes?|capabilities)\"|<all_urls>",
)
WORKFLOWS = Signs(
    "supply-chain",
    files=r"^\.github/workflows/|^\.gitlab-ci\.yml$",
    hazards=r"^(?:contents|id-token|packages|actions): ?write|secrets\.(?!github_token|codecov)|secrets: ?inherit",
)
"""These two apply only within their `files`."""
