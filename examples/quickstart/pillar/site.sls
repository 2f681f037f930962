site:
  title: Hello from brine

# The webhook's own version replaces this one.
version: 0.0.0
