"""Writes modules of several functions as text, for what `Builder` cannot: calls, cached constants and traces."""

from support.builder import dram, host

T, HOST = dram(32, 32).text, host(32, 32, tiled=True).text
ID = "tensor<ui32, #ttnn.trace_id>"
DEVICE = '%d = "ttnn.get_device"() <{mesh_shape = #ttnn<mesh_shape 1x1>}> : () -> !ttnn.device\n'
BEGIN = f'%id = "ttnn.begin_trace_capture"(%d) <{{cq_id = 0 : ui32}}> : (!ttnn.device) -> {ID}\n'
END = f'"ttnn.end_trace_capture"(%d, %id) <{{cq_id = 0 : ui32}}> : (!ttnn.device, {ID}) -> ()\n'
EXECUTE = f"""func.func private @execute(%id: {ID}) {{
{DEVICE}"ttnn.execute_trace"(%d, %id) <{{blocking = false, cq_id = 0 : ui32}}> : (!ttnn.device, {ID}) -> ()
return
}}
"""


def unary(result, operand, source=T, to=T, name="relu"):
    return f'{result} = "ttnn.{name}"({operand}) : ({source}) -> {to}\n'


def free(value, type=T):
    return f'"ttnn.deallocate"({value}) <{{force = false}}> : ({type}) -> ()\n'


def function(name, body, returned="%r", source=T, to=T):
    return f"func.func {name}(%x: {source}) -> {to} {{\n{body}return {returned} : {to}\n}}\n"


def traced(body):
    """A module whose trace runs `body`, which makes %r from %x and may use the device %d."""
    call = f"call @traced(%in, %out) : ({T}, {T}) -> ()\n"
    empty = f'"ttnn.empty"(%d) <{{shape = #ttnn.shape<32x32>}}> : (!ttnn.device) -> {T}'
    callees = "allocate_slots_callee = @slots, capture_callee = @capture, execute_callee = @execute"
    return f"""func.func private @traced(%x: {T}, %out: {T}) {{
{DEVICE}{body}"ttnn.copy"(%r, %out) : ({T}, {T}) -> ()
return
}}
func.func private @slots() -> ({T}, {T}) {{
{DEVICE}%in = {empty}
%out = {empty}
return %in, %out : {T}, {T}
}}
func.func private @capture(%h: {HOST}, %in: {T}, %out: {T}) -> {ID} {{
{DEVICE}"ttnn.write_tensor"(%h, %in) <{{blocking = false, cq_id = 0 : ui32}}> : ({HOST}, {T}) -> ()
{call}{BEGIN}{call}{END}return %id : {ID}
}}
{EXECUTE}func.func @main(%h: {HOST}) -> {T} {{
{DEVICE}%r = "ttnn.capture_or_execute_trace"(%d, %h) <{{{callees}}}> : (!ttnn.device, {HOST}) -> {T}
return %r : {T}
}}
"""
