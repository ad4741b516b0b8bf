"""What every fake is built from: requests, replies, routing, paging and schema checks."""
