"""One sentence of a recording."""

from typing import TYPE_CHECKING, Any

import numpy as np

from modeling.figures.base import ACCENT, INK, MUTED, Figure, axis, figure
from modeling.figures.speech import COLOURS

if TYPE_CHECKING:
    from features.speech.tracks import Tracks


def _trace(x: Any, y: Any, name: str, colour: str, mode: str = "lines", **more: Any) -> dict[str, Any]:
    values = [None if np.isnan(value) else value for value in np.round(y, 4).tolist()]
    look = {"line": {"color": colour, "width": 1.6}, "marker": {"color": colour, "size": 4}}
    return {"type": "scatter", "mode": mode, "name": name, "x": np.round(x, 4).tolist(), "y": values} | look | more


def sentence(tracks: "Tracks", formants: int) -> Figure:
    """The waveform, the pitch and so many formants, over one time axis."""
    (times, lowest, highest), (moments, pitch, *resonances) = tracks.envelope, tracks.frames
    outline = (np.r_[times, times[::-1]], np.r_[highest, lowest[::-1]])
    filled: dict[str, Any] = {
        "fill": "toself",
        "fillcolor": MUTED,
        "line": {"color": MUTED, "width": 0.5},
        "hoverinfo": "skip",
    }
    hover = {"hovertemplate": "%{y:.0f} Hz at %{x:.2f} s"}
    traces = [
        _trace(*outline, "Waveform", MUTED, "lines", yaxis="y3", showlegend=False, **filled),
        _trace(moments, pitch, "Pitch", INK, "lines+markers", yaxis="y2", **hover),
        *(_trace(moments, resonances[n], f"F{n + 1}", COLOURS[n], "markers", **hover) for n in range(formants)),
    ]
    return figure(
        traces,
        axis("Seconds into the recording", range=[float(times[0]), float(times[-1])]),
        axis("Formants (Hz)", domain=[0, 0.4], rangemode="tozero"),
        480,
        yaxis2=axis("Pitch (Hz)", domain=[0.45, 0.72]),
        yaxis3=axis("Waveform", domain=[0.77, 1]),
    )


def cycles(tracks: "Tracks") -> Figure:
    times, flow = tracks.flow
    traces = [_trace((times - times[0]) * 1000, flow, "Flow", ACCENT, showlegend=False, hoverinfo="skip")]
    marks = (("Opening", "triangle-up"), ("Peak", "circle"), ("Closing", "triangle-down"))
    for (name, symbol), instants in zip(marks, tracks.instants, strict=True):
        place = ((instants - times[0]) * 1000, np.interp(instants, times, flow))
        marker = {"color": INK, "size": 9, "symbol": symbol}
        traces.append(_trace(*place, name, INK, "markers", marker=marker, hovertemplate="%{x:.2f} ms"))
    return figure(traces, axis(f"Milliseconds from {times[0]:.2f} s"), axis("Airflow (relative)"), 260)
