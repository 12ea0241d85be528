package browsertest

import (
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// redRows counts the rows of pixels that have solid red, to the left of the line at the run's end.
const redRows = `(() => {
	const canvas = $("canvas"), { data, width, height } = canvas.getContext("2d").getImageData(132, 0, canvas.width - 220, canvas.height);
	let rows = 0;
	for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) {
		const [red, green, , alpha] = data.subarray(4 * (y * width + x));
		if (red > 190 && green < 60 && alpha === 255) { rows++; break; }
	}
	return rows;
})()`

func TestARequestIsAnArrowBetweenLanes(t *testing.T) {
	const body = `<img src=x onerror="throw 1"></script>`
	s := withHistory()
	s.result.Message = "charged twice: order=o7"
	recorder := trace.Recorder{Sink: s.recorded.Add}
	for i, outcome := range []trace.Outcome{trace.Answered, trace.AnswerLost} {
		x := trace.Exchange{
			From: plan.WorkloadName, To: "db", Method: "POST", Target: "/charges", Body: "o7 " + body, Status: "201", Outcome: outcome,
			Start: plan.Duration(2*i+1) * plan.Second, Took: plan.Second,
		}
		recorder.Observe(x.Start, trace.TypeRequest, &x)
		recorder.Observe(x.Start+x.Took, trace.TypeRequestEnd, &x)
	}
	b := open(t, s.alone())
	b.shows(".events", "POST /charges to db: 201 in 1s", "THE ANSWER NEVER ARRIVED", body)
	b.shows("details.more[open]", "What happened to o7", body)
	b.holds(`document.querySelectorAll(".event").length === 2 && !$("img")`)
	// The bar of the request is 11 pixels high, and its arrow reaches the other lane.
	b.await(redRows + " > 25")
	b.filter(`"201 in"`)
	b.await(redRows + " === 0")
}
