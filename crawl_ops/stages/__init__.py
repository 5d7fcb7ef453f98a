"""The ten stages of a round, in their order. None imports another: `rounds.handoffs` names what each hands on.

1. `inject` puts the user's seeds and settings in force, and queues the pages that a revisit is to check.
2. `generate` picks the round's URLs, and deals their hosts out to partitions.
3. `fetch` downloads one partition's URLs into WARC files.
4. `parse` turns those into text and links, and judges whether a site is out.
5. `classify` gives each page a category.
6. `update` writes the pages and the new URLs of one partition's hosts into the tables.
7. `links` brings the inlinks of one partition's hosts up to date, and `close_links` then the dead addresses.
8. `dedup` compares the pages that meet in one partition's bands, and `close_dedup` then marks the copies.
9. `index` makes the changes searchable, and matches them against standing queries.
10. `finish` adds up the counts and closes the round.

Any stage may be killed and run again: it commits its result to the round's segment once, and later runs return that.
"""
