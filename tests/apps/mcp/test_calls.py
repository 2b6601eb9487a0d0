import asyncio

from codeact.apps.mcp import calls


def test_calls_take_turns_and_a_stale_result_is_not_given(monkeypatch):
    monkeypatch.setattr(calls, "IDLE_SECONDS", 0.05)

    async def scene():
        done, gate, rested = [], asyncio.Event(), asyncio.Event()

        async def nothing(*_):
            pass

        async def rest():
            rested.set()

        async def call(name):
            async def do():
                await gate.wait()
                done.append(name)
                return len(done)

            return await queue.result(name, do, nothing, "")

        queue = calls.Calls(0.01, rest)
        assert await asyncio.gather(call("a"), call("b")) == [None, None]
        gate.set()
        assert [await call("a"), await call("c"), await call("b")] == [1, 3, 4]
        assert done == ["a", "b", "c", "b"]
        await rested.wait()

    asyncio.run(scene())
