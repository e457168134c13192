"""Stubs and servicers for any gRPC service. grpcio is imported only when one is used."""
