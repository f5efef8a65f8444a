import pytest

from memory_protocol._support.secrets import find_secret, mask_secrets, refuse_secrets
from memory_protocol.errors import InvalidArgument

# Made up, and joined here so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hd3Jf5Gs0PaYe7Ui"
SECRETS = [
    "-----BEGIN " + "OPENSSH PRIVATE KEY-----\nabc",
    "-----BEGIN " + "PGP PRIVATE KEY BLOCK-----",
    "use AKIA" + "ABCDEFGHIJKLMNOP for uploads",
    f"ghp_{RANDOM}",
    f"密钥是ghp_{RANDOM}",
    f"glpat-{RANDOM}",
    f"sk-ant-api03-{RANDOM}",
    f"sk-proj-{RANDOM}",
    f"sk_live_{RANDOM}",
    f"xoxb-1234567890-{RANDOM}",
    f"AIza{RANDOM}",
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    "postgresql://app:hunter2@db.example/shop",
    "redis://:sesame@cache.example",
    "The staging password is hunter2.",
    "The password for the admin panel is Tr0ub4dor&3",
    "The password is summer.2026",
    "DB_PASSWORD=s3cr3t!x",
    "password=swordfish",
    'password: "correcthorse"',
    '{"password": "p4ssw0rd"}',
    "**Password:** `Winter2026!`",
    f"export API_KEY={RANDOM}",
    f"aws_secret_access_key = {RANDOM}",
    f"Authorization: Bearer {RANDOM}",
]
HARMLESS = [
    "The password is stored in the team's vault.",
    "A password is required, and the password is hashed with argon2id.",
    "Passwords must have 12 characters.",
    "DB_PASSWORD=$DB_PASSWORD",
    "password: ${{ secrets.DB_PASSWORD }}",
    "password=<your password>",
    "password = os.environ['PG_PASSWORD']",
    "connect(user=user, password=password)",
    "postgresql://user:password@localhost/db",
    "postgresql://app:${PASSWORD}@db.example/shop",
    "https://shop.example:8443/users/@me",
    "api_key = settings.stripe_key",
    "The token is in ~/.config/shop/token2",
    "The secret is prod-db-credentials-2",
    "token: GITHUB_TOKEN_V2",
    "Fixed in commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
    "The id is 123e4567-e89b-12d3-a456-426614174000",
    "-----BEGIN PUBLIC KEY-----",
    "See task-management-and-risk-assessment-guide and sk-learn-pipeline-for-ranking",
    "The password is base64-encoded in the config",
    "The password is sha256-hashed, and the token is oauth2-refreshable",
    "The API key is process.env.S3_KEY",
    "Design token: color.blue.500",
    "Check token: auth/token.go:118",
    "Send it as Authorization: Bearer YOUR_TOKEN_GOES_HERE",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_refused_without_being_echoed(text):
    with pytest.raises(
        InvalidArgument, match=r"^title holds what looks like .* Insist\.$"
    ) as error:
        refuse_secrets({"text": "fine", "title": text}, override="Insist.")
    assert text[-7:] not in str(error.value)


@pytest.mark.parametrize("text", SECRETS)
def test_a_masked_text_holds_no_part_of_its_secret(text):
    hidden = mask_secrets(f"Before. {text}")
    assert (hidden.startswith("Before. "), "[secret removed]" in hidden) == (True, True)
    assert (find_secret(hidden), RANDOM[-4:] in hidden) == (None, False)


def test_the_words_around_secrets_stay():
    key = "-----BEGIN " + f"RSA PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----"
    text = f"Use API_KEY=ghp_{RANDOM}, then\n{key}\nand the password is hunter2. Thanks."
    assert mask_secrets(text, "#") == "Use API_KEY=#, then\n#\nand the password is #. Thanks."


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_secrets_passes(text):
    assert find_secret(text) is None


@pytest.mark.parametrize("unit", ["a", "eyJ-", "sk-a-b ", "password for ", "://a:", "token "])
def test_a_long_repetitive_text_is_scanned_to_its_end(unit):
    assert find_secret(unit * (200_000 // len(unit)) + "\npassword=hunter2") == "a password"
