"""Finds the pages that are copies of others, in three steps. The result is the same for any number of partitions.

1. `entries`, for each partition of the pages, stores their signatures and deals their bands out.
2. `matching`, for each partition of the bands, lists the pages there and reports those that match another.
3. `resolution`, in one place, chooses the originals. It sees only the matches, and the pages that had a family before.
"""
