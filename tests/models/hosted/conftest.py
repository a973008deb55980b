import pytest

from judgekit.models.hosted import dispatch


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_BACKOFF", 0.001)


@pytest.fixture
def cloud_keys(monkeypatch):
    """Made-up keys, so that no client looks anywhere else for a way to sign in."""
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "made-up-key")
    for name in ("COHERE", "GEMINI", "DEEPSEEK", "OPENROUTER", "MISTRAL", "GROQ", "DASHSCOPE"):
        monkeypatch.setenv(f"{name}_API_KEY", "made-up-key")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
