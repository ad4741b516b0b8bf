"""The code that all the fakes share: requests, replies, routing, paging and schema checks."""
