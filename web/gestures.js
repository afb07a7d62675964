// Turns the keys, the wheel and the pointer on a timeline's canvas into its calls.
import { dress } from "#dom";
import { clamp } from "#format";

const LEAST_DRAG = 4;

export function listenTo(timeline) {
  const { canvas, painter } = timeline;
  const timeAt = ({ offsetX }) => clamp(painter.timeAt(offsetX), timeline.from, timeline.to);
  let drag = null;
  const endDrag = () => {
    drag = timeline.dragged = null;
    timeline.drawSoon();
  };
  dress(canvas, {
    onkeydown: (event) => !event.ctrlKey && !event.metaKey && !event.altKey && timeline.press(event.key) && event.preventDefault(),
    onwheel: (event) => {
      event.preventDefault();
      if (event.shiftKey || event.offsetX < painter.gutter) timeline.scroll += event.deltaY || event.deltaX;
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) timeline.pan(event.deltaX * painter.pixelTime);
      else timeline.zoom(1.003 ** event.deltaY, painter.timeAt(event.offsetX));
      timeline.drawSoon();
    },
    onpointerdown: (event) => {
      if (event.button === 2) return;
      const moves = event.shiftKey || event.button === 1 || event.pointerType === "touch" || event.offsetX < painter.gutter;
      drag = { x: event.clientX, y: event.clientY, distance: 0, time: timeAt(event), moves };
      canvas.setPointerCapture(event.pointerId);
    },
    onpointermove: (event) => {
      if (!drag) return timeline.hover(event.offsetX, event.offsetY);
      const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
      Object.assign(drag, { x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(across, down) });
      if (drag.moves) {
        timeline.scroll -= down;
        timeline.pan(-across * painter.pixelTime);
      } else if (drag.distance >= LEAST_DRAG) {
        timeline.dragged = [drag.time, timeAt(event)].map(Math.round).sort((a, b) => a - b);
      }
      timeline.drawSoon();
    },
    onpointerup: (event) => {
      const { dragged } = timeline;
      if (drag?.distance < LEAST_DRAG) timeline.click(event.offsetX, event.offsetY);
      else if (dragged?.[0] < dragged?.[1]) timeline.select(dragged);
      endDrag();
      timeline.hover(event.offsetX, event.offsetY);
    },
    onpointercancel: endDrag,
    ondblclick: () => {
      const launch = timeline.picked && timeline.launchOf(timeline.picked.item);
      if (launch) timeline.openLaunch(launch);
    },
  }, []);
}
