"""Drives a build folder's core with cocotbext-axi.

usage: axi.py BUILD WORK [LOADED]

LOADED is a folder with a table's `image`, and the golden outputs under that table.
If the variable SATURATIONS is set, the golden frames must bring that register to its value.
"""

import importlib
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import (  # type: ignore[import-untyped]
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)

test = cocotb.test(timeout_time=100, timeout_unit="ms")


def top_of(build: Path) -> str:
    return next(build.glob("*.core")).stem


def read_frames(folder: Path, port: Any) -> list[bytes]:
    data = b"".join(bytes.fromhex(line)[::-1] for line in (folder / f"{port.prefix}.hex").read_text().split())
    return [data[i : i + port.frame_bytes] for i in range(0, len(data), port.frame_bytes)]


def pauses(share: float) -> Iterator[bool]:
    while True:
        yield random.random() < share


class Bench:
    def __init__(self, dut: Any) -> None:
        build = Path(os.environ["BUILD"])
        sys.path.append(str(build / "driver"))
        self.dut, self.driver = dut, importlib.import_module(top_of(build) + "_driver")
        self.inputs, self.outputs = list(self.driver.INPUTS.values()), list(self.driver.OUTPUTS.values())
        self.sent = [read_frames(build / "golden", port) for port in self.inputs]
        self.frames = len(self.sent[0])
        self.golden = self.results(build / "golden")
        dut.aresetn.value = 0
        Clock(dut.aclk, 10, "ns").start(start_high=False)
        self.sources = [self.attach(AxiStreamSource, port) for port in self.inputs]
        self.sinks = [self.attach(AxiStreamSink, port) for port in self.outputs]
        self.host: Any = None
        if hasattr(dut, "s_axi_awvalid"):
            self.host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk, dut.aresetn, False)
            writes, reads = self.host.write_if, self.host.read_if
            for channel in (writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel):
                channel.set_pause_generator(pauses(0.3))

    def attach(self, kind: Any, port: Any) -> Any:
        bus = AxiStreamBus.from_prefix(self.dut, port.prefix)
        end = kind(bus, self.dut.aclk, self.dut.aresetn, False, byte_size=None if hasattr(bus, "tkeep") else 8)
        end.set_pause_generator(pauses(0.2))
        return end

    def results(self, folder: Path) -> list[list[Any]]:
        ports = [[port.unpack(list(frame)).tolist() for frame in read_frames(folder, port)] for port in self.outputs]
        return [list(frame) for frame in zip(*ports, strict=True)]

    async def start(self) -> None:
        await self.reset(2)
        for sink in self.sinks:
            cocotb.start_soon(self.watch(sink.bus))

    async def reset(self, cycles: int = 1) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, cycles)
        for end in self.sources + self.sinks:
            end.clear()
        self.dut.aresetn.value = 1
        await RisingEdge(self.dut.aclk)

    async def watch(self, bus: Any) -> None:
        """A beat that is offered must stay as it is until it is taken."""
        held = None
        while True:
            await RisingEdge(self.dut.aclk)
            beat = [str(signal.value) for signal in (bus.tvalid, bus.tdata, bus.tlast, bus.tuser)]
            running = self.dut.aresetn.value == 1
            assert not running or held in (None, beat)
            held = beat if running and bus.tvalid.value == 1 and bus.tready.value == 0 else None

    def send(self, frame: int, first: Any = None) -> None:
        for i, source in enumerate(self.sources):
            source.send_nowait(first if i == 0 and first else self.sent[i][frame])

    async def receive(self) -> tuple[list[Any], bool]:
        frames = [await sink.recv() for sink in self.sinks]
        flags = {bool(frame.tuser[-1] if isinstance(frame.tuser, list) else frame.tuser) for frame in frames}
        assert len(flags) == 1
        values = [port.unpack(list(frame.tdata)).tolist() for port, frame in zip(self.outputs, frames, strict=True)]
        return values, flags.pop()

    async def expect_rejection(self) -> None:
        values, flagged = await self.receive()
        assert flagged
        if "decision" in self.driver.OUTPUTS:
            assert values[-1] in (-1, [-1])


@test
async def gaps_and_back_pressure(dut: Any) -> None:
    bench = Bench(dut)
    await bench.start()
    for frame in range(bench.frames):
        bench.send(frame)
    for want in bench.golden:
        assert await bench.receive() == (want, False)
    if "SATURATIONS" in os.environ:
        await ClockCycles(dut.aclk, 16)
        assert await bench.host.read_dword(bench.driver.REG_SATURATIONS) == int(os.environ["SATURATIONS"])


@test
async def short_and_long_frames(dut: Any) -> None:
    bench = Bench(dut)
    await bench.start()
    whole, beat = bench.sent[0][0], bench.sources[0].byte_lanes
    flawed = [whole + whole[:beat], whole + whole]
    if len(whole) > beat:
        flawed += [whole[:beat], whole[:-beat]]
    if hasattr(bench.sources[0].bus, "tkeep"):
        flawed.append(AxiStreamFrame(whole, tkeep=[0] + [1] * (len(whole) - 1)))
    for frame in flawed:
        bench.send(0, frame)
        bench.send(1)
    for _ in flawed:
        await bench.expect_rejection()
        assert await bench.receive() == (bench.golden[1], False)
    if bench.host:
        await ClockCycles(dut.aclk, 2)
        assert await bench.host.read_dword(bench.driver.REG_FRAMES) == 2 * len(flawed)
        assert await bench.host.read_dword(bench.driver.REG_FRAMING_ERRORS) == len(flawed)


@test
async def reset_within_a_frame(dut: Any) -> None:
    bench = Bench(dut)
    await bench.start()
    beats = len(bench.sent[0][0]) // bench.sources[0].byte_lanes
    for cycles in (1 + beats // 2, beats + 3, 2 * beats + 9):
        bench.send(0)
        bench.send(bench.frames - 1)
        await ClockCycles(dut.aclk, cycles)
        await bench.reset()
        bench.send(1)
        assert await bench.receive() == (bench.golden[1], False)


class Registers:
    """PYNQ's MMIO, over the simulated bus."""

    def __init__(self, host: Any) -> None:
        self.read, self.write = resume(host.read_dword), resume(host.write_dword)


@cocotb.skipif(not os.environ.get("LOADED"))
@test
async def table_loads(dut: Any) -> None:
    bench, loaded = Bench(dut), Path(os.environ["LOADED"])
    driver, after = bench.driver, bench.results(loaded)
    await bench.start()
    for register in (driver.REG_TABLE_LOAD, driver.REG_TABLE_DATA):
        assert (await bench.host.write(register, (driver.HASH ^ 1).to_bytes(4, "little"))).resp == AxiResp.SLVERR

    # A load amid traffic: each frame is judged by one whole table, first the old and then the new.
    for frame in range(2 * bench.frames):
        bench.send(frame % bench.frames)
    results = [await bench.receive()]
    await bridge(driver.load_table)(Registers(bench.host), loaded / "image", 600)
    results += [await bench.receive() for _ in range(2 * bench.frames - 1)]
    old, new = [(want, False) for want in 2 * bench.golden], [(want, False) for want in 2 * after]
    assert results != old and any(results == old[:cut] + new[cut:] for cut in range(1, len(results)))

    # Reset amid a load leaves half a table, which judges nothing.
    await bench.host.write_dword(driver.REG_TABLE_LOAD, driver.HASH)
    await ClockCycles(dut.aclk, 4)
    await bench.host.write_dword(driver.REG_TABLE_DATA, 0)
    await bench.reset()
    bench.send(0)
    await bench.expect_rejection()
    await bridge(driver.load_table)(Registers(bench.host), loaded / "image", 600)
    bench.send(0)
    assert await bench.receive() == (after[0], False)


def main() -> None:
    build, work, *loaded = (Path(argument).resolve() for argument in sys.argv[1:])
    runner, top = get_runner(os.environ.get("SIM", "icarus")), top_of(build)
    runner.build(sources=sorted((build / "rtl").glob("*.v")), hdl_toplevel=top, build_dir=work)
    for memory in (build / "rtl").glob("*.mem"):
        (work / memory.name).write_bytes(memory.read_bytes())
    environment = {
        "BUILD": str(build),
        "LOADED": str(*loaded),
        "COCOTB_LOG_LEVEL": "WARNING",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    tests, failures = get_results(runner.test(Path(__file__).stem, top, seed=1, extra_env=environment))
    print(f"{tests} tests, {failures} failed")
    sys.exit(tests == 0 or failures > 0)


if __name__ == "__main__":
    main()
