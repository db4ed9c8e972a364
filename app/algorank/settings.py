"""The server's settings. Each is read from an environment variable: ALGORANK_ and its name."""

from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

MIB = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ALGORANK_", env_ignore_empty=True, frozen=True)

    database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("algorank"))
    api_key: SecretStr | None = None
    load_starter: bool = True
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    database_connections: PositiveInt = 16
    model_cache_bytes: PositiveInt = 1024 * MIB
    request_memory_bytes: PositiveInt = 2048 * MIB

    worker_concurrency: PositiveInt = 2
    worker_timeout_seconds: PositiveFloat = 20
    refit_delay_seconds: float = Field(2, ge=0)
    keep_replaced_models_seconds: float = Field(300, ge=0)

    max_body_bytes: PositiveInt = 32 * MIB
    max_upload_bytes: PositiveInt = 2048 * MIB
    max_data_file_bytes: PositiveInt = 256 * MIB
    max_unpacked_bytes: PositiveInt = 8192 * MIB
    max_archive_entries: PositiveInt = 10_000
    max_nesting: PositiveInt = 32
    max_name_length: PositiveInt = 2000
    # At most `core.history.MAX_CELLS`, the largest matrix that is ever built.
    max_matrix_cells: int = Field(25_000_000, ge=1, le=50_000_000)
    max_queued_jobs: PositiveInt = 200
    max_job_seconds: PositiveFloat = 6 * 3600
    max_job_memory_bytes: PositiveInt = 8192 * MIB
