import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import tfnative as tfn
from tfnative._core import glue, tracking

pytestmark = pytest.mark.pointer_api


@pytest.fixture(
    params=[tfn.NodeDef, lambda: tfn.NodeDef(3), tfn.Arena, lambda: tfn.BytePointer(8)],
    ids=["message", "array", "arena", "bytes"],
)
def make(request):
    return request.param


def test_the_last_release_frees(make):
    before = tfn.live_objects()
    pointer = make()
    assert pointer.referenceCount() == 0
    cast = tfn.Pointer(pointer.retainReference()).retainReference().retainReference()
    assert pointer.referenceCount() == cast.referenceCount() == 3
    assert pointer.releaseReference() is False
    pointer.close()
    assert not pointer.isNull()
    assert cast.releaseReference() is True
    assert pointer.isNull() and cast.isNull()
    assert (pointer.referenceCount(), pointer.releaseReference()) == (-1, False)
    assert tfn.live_objects() == before


def test_deallocate_ignores_the_count(make):
    pointer = make().retainReference().retainReference()
    cast = tfn.Pointer(pointer)
    pointer.deallocate()
    pointer.deallocate()
    assert cast.isNull() and pointer.deallocator() is None


def test_a_disowned_or_nulled_pointer_leaves_its_object(make):
    for let_go in lambda p: p.deallocate(False), lambda p: p.setNull():
        pointer = make()
        cast = tfn.Pointer(pointer)
        let_go(pointer)
        pointer.close()
        assert tfn.Pointer.isNull(pointer) and not cast.isNull()
    assert tfn.Pointer.isNull(None)


def test_a_borrowed_pointer_frees_nothing():
    node = tfn.GraphDef().add_node()
    node.retainReference().deallocate()
    assert (node.referenceCount(), node.releaseReference(), node.deallocator()) == (-1, False, None)
    assert not node.isNull()


def test_the_native_deallocator_counts_and_frees(make):
    pointer = make()
    deallocator = pointer.deallocator()
    assert isinstance(deallocator, tfn.Pointer.ReferenceCounter)
    deallocator.retain()
    assert deallocator.count() == pointer.referenceCount() == 1
    deallocator.deallocate()
    assert pointer.isNull()


@pytest.mark.parametrize("end", ["close", "deallocate", "releaseReference", None])
def test_a_custom_deallocator_runs_once_before_the_object_goes(make, end):
    seen = []
    pointer = make().withDeallocator(lambda alive: seen.append(alive.address()))
    address = pointer.address()
    if end:
        getattr(pointer, end)()
        assert seen == [address] and pointer.isNull()
    del pointer
    assert seen == [address]


def test_a_class_may_bring_its_deallocator():
    seen = []

    class Logged(tfn.NodeDef):
        @staticmethod
        def deallocate(node):
            seen.append(node.name())

    tfn.Pointer.withDeallocator(Logged(name="x")).close()
    assert seen == ["x"]
    with pytest.raises(TypeError, match="no static deallocate"):
        tfn.NodeDef().withDeallocator()


def test_a_new_deallocator_runs_the_old_and_a_failing_one_still_frees():
    seen = []
    node = tfn.NodeDef().deallocator(lambda: seen.append("old")).deallocator(lambda: 1 / 0)
    assert seen == ["old"] and not node.isNull()
    with pytest.raises(ZeroDivisionError):
        node.close()
    assert node.isNull()


def test_threads_lose_no_count():
    node = tfn.NodeDef()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: node.retainReference(), range(2000)))
        assert node.referenceCount() == 2000
        assert sum(pool.map(lambda _: node.releaseReference(), range(2000))) == 1


def test_a_scope_frees_what_it_saw_allocated(make):
    with tfn.PointerScope():
        freed, kept = make(), make().retainReference()
        assert (freed.referenceCount(), kept.referenceCount()) == (1, 2)
    assert freed.isNull() and kept.referenceCount() == 1
    assert glue.set_tracker(None) is None


def test_a_scope_leaves_older_objects_and_those_given_away():
    arena, array, response = tfn.Arena(), tfn.NodeDef(2), tfn.RunCallableResponse()
    on_arena = response.New(arena)
    with tfn.PointerScope():
        survivors = [tfn.Pointer(response), response.getPointer(), on_arena.GetArena()]
        survivors += [tfn.Pointer(array), response.add_fetch(), response.New(arena)]
        response.set_allocated_metadata(given := tfn.RunMetadata())
        parsed = tfn.parse(b"", tfn.NodeDef)
    assert parsed.isNull()
    assert not any(pointer.isNull() for pointer in (*survivors, given))


def test_scopes_nest_and_filter():
    with tfn.PointerScope() as outer:
        with tfn.PointerScope(tfn.NodeDef) as inner:
            assert list(tfn.PointerScope.getScopeIterator()) == [inner, outer]
            node, graph = tfn.NodeDef(), tfn.GraphDef()
            with pytest.raises(TypeError, match="takes NodeDef, not GraphDef"):
                inner.attach(graph)
        assert node.isNull() and not graph.isNull()
        assert tfn.PointerScope.getInnerScope() is outer
    assert graph.isNull() and tfn.PointerScope.getInnerScope() is None


def test_attach_detach_extend_and_deallocate():
    older = tfn.NodeDef()
    with tfn.PointerScope() as scope:
        kept, equal = tfn.NodeDef().retainReference(), tfn.NodeDef()
        scope.attach(older).detach(kept).extend()
        with pytest.raises(ValueError, match="not attached"):
            scope.detach(kept)
    assert not older.isNull() and not equal.isNull()
    with scope:
        forced = tfn.NodeDef().retainReference()
        scope.deallocate()
    assert older.isNull() and equal.isNull() and forced.isNull() and not kept.isNull()


def test_a_failing_deallocator_spares_no_other_pointer():
    with pytest.raises(ZeroDivisionError), tfn.PointerScope():
        first = tfn.NodeDef()
        tfn.NodeDef().deallocator(lambda: 1 / 0)
    assert first.isNull()


def test_a_scope_takes_nothing_from_another_thread_or_task():
    async def scoped(opened, made):
        with tfn.PointerScope():
            opened.set()
            await made.wait()
            return await asyncio.to_thread(tfn.NodeDef)

    async def plain(opened, made):
        await opened.wait()
        made.set()
        return tfn.NodeDef()

    async def both():
        events = asyncio.Event(), asyncio.Event()
        return await asyncio.gather(scoped(*events), plain(*events))

    assert [node.isNull() for node in asyncio.run(both())] == [False, False]


def test_a_scope_shares_the_hook_with_other_trackers():
    seen = []
    tracking.set_tracking(seen.append, True)
    with tfn.PointerScope():
        first = tfn.NodeDef()
    second = tfn.NodeDef()
    tracking.set_tracking(seen.append, False)
    tfn.NodeDef()
    assert list(map(id, seen)) == [id(first), id(second)] and first.isNull()


def test_a_block_calls_a_subclass_s_own_close():
    class Logged(tfn.NodeDef):
        def close(self):
            closed.append(self.name())
            super().close()

    closed = []
    with Logged(name="a") as node:
        pass
    assert closed == ["a"] and node.isNull()
