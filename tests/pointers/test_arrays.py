import pytest

import tfnative as tfn

pytestmark = pytest.mark.pointer_api


def named(count):
    array = tfn.NodeDef(count)
    for index in range(count):
        array.position(index).set_name(str(index))
    return array.position(0)


def bounds(pointer):
    return pointer.position(), pointer.limit(), pointer.capacity()


def test_elements_are_contiguous_and_independent():
    array = named(4)
    start, size = array.address(), tfn.NodeDef.sizeof()
    assert size == tfn.Pointer.sizeof(tfn.NodeDef) == array.offsetof("sizeof") > 8
    assert array.offsetof("name_") == tfn.Pointer.offsetof(tfn.NodeDef, "name_") == -1
    for index in range(4):
        assert (array.position(index).address(), array.name()) == (start + index * size, str(index))


@pytest.mark.parametrize(
    ("method", "value"),
    [
        *(("position", value) for value in (-1, 4, 2**70)),
        *(("limit", value) for value in (-1, 5)),
        *(("capacity", value) for value in (-1, 1, 5)),
        *(("getPointer", value) for value in (-2, 3)),
        *(("offsetAddress", value) for value in (-2, 3)),
    ],
)
def test_out_of_bounds_raises_and_changes_nothing(method, value):
    array = named(4).position(1)
    with pytest.raises(IndexError, match="out of range"):
        getattr(array, method)(value)
    assert (bounds(array), array.name()) == ((1, 4, 4), "1")


def test_get_pointer_moves_the_origin_as_javacpp_does():
    array = named(5).position(1).limit(4)
    later = array.getPointer(2)
    assert (later.name(), bounds(later), tfn.ownership(later)) == ("3", (1, 2, 3), "borrowed")
    assert later.position(0).name() == "2"
    assert later.getPointer(-2).name() == "0"
    assert (array.name(), bounds(array)) == ("1", (1, 4, 5))
    assert (array.offsetAddress(2).name(), bounds(array)) == ("3", (1, 2, 3))


def test_capacity_narrows_and_widens_within_the_allocation():
    array = named(4).capacity(2)
    with pytest.raises(IndexError):
        array.position(2)
    assert bounds(array.capacity(4).position(3)) == (3, 4, 4)


def test_an_element_keeps_the_array_alive_until_it_is_closed():
    assert named(3).getPointer(2).name() == "2"
    array = named(3)
    element = array.getPointer(2)
    array.getPointer(1).close()
    assert array.position(1).name() == "1"
    array.close()
    assert bounds(element) == (0, 0, 0)
    with pytest.raises(tfn.StalePointerError):
        element.position(0)


def test_put_assigns_one_element():
    array = named(2)
    array.position(1).put(tfn.NodeDef(name="new"))
    assert [array.position(index).name() for index in range(2)] == ["0", "new"]


def test_a_lone_object_is_an_array_of_one():
    for pointer in tfn.NodeDef(), tfn.GraphDef().add_node(), tfn.Arena():
        assert bounds(pointer.position(0)) == (0, 1, 1)
        assert pointer.getPointer().equals(pointer)
        with pytest.raises(IndexError):
            pointer.getPointer(1)


def test_casts_keep_the_bounds_and_check_the_type():
    array = named(3).position(1).limit(2)
    assert bounds(tfn.NodeDef(tfn.Pointer(array))) == (1, 2, 3)
    assert tfn.Pointer(array).getPointer(tfn.NodeDef, 1).name() == "2"
    for cls, source in (
        (tfn.GraphDef, array),
        (tfn.Arena, array),
        (tfn.NodeDef, tfn.BytePointer(99)),
    ):
        with pytest.raises(TypeError):
            source.getPointer(cls)


def test_a_const_pointer_stays_const():
    with pytest.raises(tfn.ReadOnlyError):
        tfn.NodeDef.default_instance().getPointer().set_name("x")


def test_identity():
    array = named(2)
    assert array.getPointer(1).hashCode() == tfn.Pointer(array).position(1).hashCode()
    assert array.hashCode() % 2**32 == array.address() % 2**32
    assert tfn.Pointer(array).toString() == (
        f"Pointer[address={array.address():#x},position=0,limit=2,capacity=2]"
    )
