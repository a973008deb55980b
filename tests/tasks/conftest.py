import datasets
import huggingface_hub
import pytest

from tests.standin_hub import StandInHub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in Hub and an empty HF_HOME, for this process and for those that it starts."""
    home = tmp_path / "hf"
    with StandInHub() as server:
        for name in ("TOKEN", "HUB_OFFLINE", "DATASETS_OFFLINE", "HUB_CACHE", "DATASETS_CACHE"):
            monkeypatch.delenv(f"HF_{name}", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(home))
        # The libraries have read those variables at import, into these settings.
        settings = {
            datasets.config: {
                "HF_ENDPOINT": server.url,
                "HF_HUB_OFFLINE": False,
                "HF_DATASETS_CACHE": home / "datasets",
                "DOWNLOADED_DATASETS_PATH": home / "datasets" / "downloads",
            },
            huggingface_hub.constants: {
                "ENDPOINT": server.url,
                "HUGGINGFACE_CO_URL_TEMPLATE": server.url
                + "/{repo_id}/resolve/{revision}/{filename}",
                "HF_HUB_OFFLINE": False,
                "HF_HUB_CACHE": str(home / "hub"),
                "HF_TOKEN_PATH": str(home / "token"),
            },
        }
        for module, values in settings.items():
            for name, value in values.items():
                monkeypatch.setattr(module, name, value)
        huggingface_hub.HfFileSystem.clear_instance_cache()
        yield server
