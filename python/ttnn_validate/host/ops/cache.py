"""Key-value caches: [users, heads, positions, width], or when paged, [pages, heads, positions in a page, width]."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, NotComputable
from ..semantics import computes, in_both
from .movement import as_indices


def unpaged(cache: Array, pages: Array) -> Any:
    """A paged cache as a plain one. `pages` lists the pages of each user."""
    listed = cache[as_indices(pages, len(cache))].swapaxes(1, 2)
    return listed.reshape(*listed.shape[:2], -1, cache.shape[-1])


def fill_cache(cache: Array, x: Array, *, batch_offset: int = 0) -> Any:
    cache = cache.copy()
    cache[batch_offset : batch_offset + len(x), :, : x.shape[2]] = x
    return cache


def paged_fill_cache(cache: Array, x: Array, pages: Array, user: Array | None = None) -> Any:
    cache = cache.copy()
    page_size = cache.shape[2]
    users = as_indices(np.zeros(1) if user is None else user, len(pages)).ravel()
    page, offset = np.divmod(np.arange(x.shape[2]), page_size)
    for number, rows in zip(users, x, strict=False):
        cache[as_indices(pages[number, page], len(cache)), :, offset] = rows.swapaxes(0, 1)
    return cache


def update_cache(cache: Array, x: Array, position: Array, *, batch_offset: int = 0) -> Any:
    """Writes all users at one position, since the runtime reads only the first. `x` is [1, heads, users, width].

    The cache's users start at the row `batch_offset` of `x`.
    """
    first = as_indices(position.ravel()[:1], cache.shape[2])
    rows = x[0].swapaxes(0, 1)[batch_offset:] if len(x) == 1 else x[:, :, 0]
    return paged_update_cache(cache, rows[None, : len(cache)], first)


def ttir_update_cache(cache: Array, x: Array, position: Array, *, batch_offset: int = 0) -> Any:
    """Writes each user at a position of their own, as the paged op does to which tt-mlir canonicalizes this one."""
    if batch_offset:
        raise NotComputable("tt-mlir's canonicalizer, lowering and golden disagree on what its batch_offset means")
    rows = x[0].swapaxes(0, 1) if len(x) == 1 else x[:, :, 0]
    return paged_update_cache(cache, rows[None, : len(cache)], position)


def paged_update_cache(
    cache: Array, x: Array, position: Array, pages: Array | None = None, *, share_cache: bool = False
) -> Any:
    """Writes one position for each user, or none where that is -1. `x` is [1, users, heads, width]."""
    cache = cache.copy()
    _, heads, page_size, _ = cache.shape
    user_count = x.shape[1]
    positions = np.broadcast_to(position.astype(np.int32).ravel()[:user_count], user_count)
    (users,) = np.nonzero(positions != -1)
    pages_per_user = 1 if pages is None else pages.shape[1]
    page, offset = np.divmod(as_indices(positions[users], page_size * pages_per_user), page_size)
    if pages is not None:
        blocks = as_indices(pages[users, page], len(cache))
    elif share_cache:
        blocks = np.zeros_like(users)
    else:
        blocks = users
    cache[blocks, :, offset] = x[0, users, :heads]
    return cache


_IN_BOTH = (fill_cache, paged_fill_cache, paged_update_cache)

SEMANTICS = MappingProxyType(
    {
        **in_both({function.__name__: computes(function) for function in _IN_BOTH}),
        "ttir.update_cache": computes(ttir_update_cache),
        "ttnn.update_cache": computes(update_cache),
    }
)
