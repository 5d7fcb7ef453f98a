"""boto3's client for S3, and its failures in words."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import boto3
import urllib3
from botocore import exceptions
from botocore.config import Config

from crawl_ops.errors import StorageError
from crawl_ops.storage.addresses import TIMEOUT_SECONDS
from crawl_ops.storage.retries import Unavailable
from crawl_ops.text import printable

CLIENT_CONFIG = Config(
    connect_timeout=10,
    read_timeout=TIMEOUT_SECONDS,
    # Callers retry, as they know how long the user will wait.
    retries={"total_max_attempts": 1},
    # Many servers that are not Amazon's refuse the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_PASSING_CODES = {"ConditionalRequestConflict", "OperationAborted", "RequestTimeout", "NoSuchUpload"}
_ADVICE = {
    "NoSuchBucket": "there is no such bucket; create it first",
    "AccessDenied": "these credentials may not list, read, write and delete there",
    "InvalidAccessKeyId": "the server does not know the access key",
    "SignatureDoesNotMatch": "the secret key is wrong",
}

# It logs where it found the credentials, at INFO, for every client.
logging.getLogger("botocore.credentials").setLevel(logging.WARNING)


def s3_client(**options: str | None) -> Any:
    """Returns a client. What `options` leave out, such as `endpoint_url`, comes from AWS's variables and files."""
    return boto3.Session().client("s3", config=CLIENT_CONFIG, **options)


def listing_pages(request: Callable[[dict[str, Any]], Any], **first: int) -> Iterator[dict[str, Any]]:
    """Yields the pages of a listing. `request` calls `list_objects_v2` with the arguments that say which page.

    Unlike boto3's paginator, this lets the caller retry each request. `first` goes only to the first one.
    """
    yield (page := request(first))
    while page.get("IsTruncated"):
        yield (page := request({"ContinuationToken": page["NextContinuationToken"]}))


def http_status(error: exceptions.ClientError) -> int:
    """Returns the HTTP status with which the server refused a request."""
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def s3_errors(where: str) -> Iterator[None]:
    """Turns boto3's failures in the block into errors that start with `where`.

    Raises FileNotFoundError for a missing key, Unavailable for what may pass, and otherwise StorageError.
    """
    try:
        yield
    except exceptions.ClientError as error:
        code, status = error.response.get("Error", {}).get("Code"), http_status(error)
        if code == "NoSuchKey":
            raise FileNotFoundError(f"{where} is missing") from None
        if code in _PASSING_CODES or status == 429 or (status >= 500 and status != 501):
            raise Unavailable(f"{where}: the server is busy or failing ({_detail(error)})") from None
        raise StorageError(f"{where}: {_ADVICE.get(code, 'the server refused')} ({_detail(error)})") from None
    except exceptions.NoCredentialsError:
        raise StorageError(f"{where}: no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY") from None
    except exceptions.SSLError as error:
        raise StorageError(f"{where}: check the certificate, or set AWS_CA_BUNDLE ({_detail(error)})") from None
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        urllib3.exceptions.HTTPError,
    ) as error:
        raise Unavailable(f"{where} does not answer ({_detail(error)})") from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise StorageError(f"{where}: {_detail(error)}") from None


def _detail(error: Exception) -> str:
    return printable(" ".join(str(error).split()), 300)
