"""`slim.data`: records read through queues, and decoded into named items."""
