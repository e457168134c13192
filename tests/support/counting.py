"""A service with each of the four kinds of method, and servicers of it for any message class."""

from functools import cache

from support.schemas import load_text

COUNTING = """
syntax = "proto3";
package counting;
message Number { int64 value = 1; }
message Word { string text = 1; }
service Counter {
  rpc Double(Number) returns (Number);
  rpc Sum(stream Number) returns (Number);
  rpc Range(Number) returns (stream Number);
  rpc Totals(stream Number) returns (stream Number);
}
"""
KINDS = {
    "Double": "unary_unary",
    "Sum": "stream_unary",
    "Range": "unary_stream",
    "Totals": "stream_stream",
}


@cache
def ours():
    """The service, and its classes Number and Word."""
    schema = load_text(COUNTING)
    classes = (schema.message_class(f"counting.{name}") for name in ("Number", "Word"))
    return schema.service("counting.Counter"), *classes


def value_of(number):
    return number.value if isinstance(number.value, int) else number.value()


class Plain:
    def __init__(self, number):
        self.number = number

    def Double(self, request, context):
        context.set_trailing_metadata((("doubled", "yes"),))
        return self.number(value=2 * value_of(request))

    def Sum(self, requests, context):
        return self.number(value=sum(map(value_of, requests)))

    def Range(self, request, context):
        for value in range(value_of(request)):
            yield self.number(value=value)

    def Totals(self, requests, context):
        total = 0
        for request in requests:
            yield self.number(value=(total := total + value_of(request)))


class Async(Plain):
    async def Double(self, request, context):
        return super().Double(request, context)

    async def Sum(self, requests, context):
        return super().Sum([request async for request in requests], context)

    async def Range(self, request, context):
        for reply in super().Range(request, context):
            yield reply

    async def Totals(self, requests, context):
        total = 0
        async for request in requests:
            yield self.number(value=(total := total + value_of(request)))


class ReadsAndWrites(Async):
    async def Range(self, request, context):
        async for reply in super().Range(request, context):
            await context.write(reply)

    async def Totals(self, requests, context):
        import grpc

        total = 0
        while (request := await context.read()) is not grpc.aio.EOF:
            await context.write(self.number(value=(total := total + value_of(request))))
