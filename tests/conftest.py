import stillflow

stillflow.install()
