"""Imported by the process that workers are forked from, so that they share what a round needs, and start at once.

Nothing here may open a connection or a store, which a fork would carry along.
"""

import gc

import pyarrow.parquet  # noqa: F401

from crawl_ops import plugins
from crawl_ops.categories.model import Model
from crawl_ops.content.html import parser  # noqa: F401
from crawl_ops.content.language import language_model
from crawl_ops.fetch.transports import curl  # noqa: F401
from crawl_ops.runner import workers  # noqa: F401
from crawl_ops.storage import arrow_columns  # noqa: F401

for _group in (plugins.PARSERS, plugins.LANGUAGE, plugins.EXTRACTORS, plugins.ORDERINGS, plugins.URL_FILTERS):
    plugins.installed(_group)
language_model()
Model.built_in()
# Otherwise a worker's first collection would visit, and so copy, every page of its parent's memory.
gc.freeze()
