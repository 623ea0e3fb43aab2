"""How processes reach each other, over `torch.distributed`. Only `environment` can be imported without PyTorch."""
