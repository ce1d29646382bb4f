"""The picker of `ccs resume`. Only `app` is used from outside, and only once it is to open."""
