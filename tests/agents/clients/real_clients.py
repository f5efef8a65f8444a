"""Sets each real client up for the mock model, as its user would have before meeting memp."""

import json
import os


def offline(url):
    """Whatever a client would still fetch goes to the mock, which has none of it."""
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), url)
    direct = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    return proxies | direct | {"npm_config_registry": url, "npm_config_fetch_retries": "0"}


def claude_code(home, url):
    environment = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    return ["claude", "-p"], ["claude", "--continue", "-p"], environment


def codex(home, url):
    _write(
        home / ".codex" / "config.toml",
        'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        "analytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\n\n"
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n',
    )
    return ["codex", "exec"], ["codex", "exec", "resume", "--last"], {}


def gemini(home, url):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-flash"},
    }
    _write(home / ".gemini" / "settings.json", json.dumps(settings, indent=2))
    _write(home / ".gemini" / "trustedFolders.json", json.dumps({str(home): "TRUST_FOLDER"}))
    environment = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url}
    return ["gemini", "-p"], ["gemini", "--resume", "latest", "-p"], environment


def opencode(home, url):
    provider = {"npm": "@ai-sdk/anthropic", "models": {"mock": {}}}
    provider["options"] = {"baseURL": f"{url}/v1", "apiKey": "none"}
    settings = {"model": "mock/mock", "provider": {"mock": provider}, "share": "disabled"}
    settings |= {"enabled_providers": ["mock"], "permission": {"*": "ask", "task": "allow"}}
    _write(home / ".config" / "opencode" / "opencode.json", json.dumps(settings, indent=2))
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    environment = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
    return ["opencode", "run"], ["opencode", "run", "--continue"], environment


def _write(path, text):
    os.makedirs(path.parent, exist_ok=True)
    path.write_text(text, "utf-8")


CLIENTS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "opencode": opencode}
