import { Download, TextSearch } from "lucide-preact";
import type { Picture, Place } from "../api/types";
import { checked } from "../state/store";
import { Line } from "../ui/Line";

export function Chart({ picture, place }: { picture: Picture; place?: Place }) {
  const { address, description, width, height } = picture;
  return (
    <figure class="chart">
      <img src={address} alt={description} width={width} height={height} loading="lazy" />
      <figcaption>
        {picture.caption.length > 0 && (
          <span>
            <Line words={picture.caption} />
          </span>
        )}
        {place && (
          <button
            type="button"
            class="button quiet small"
            onClick={() => (checked.value = { place, title: "The chart" })}
          >
            <TextSearch /> See its rows
          </button>
        )}
        <a class="button quiet small" href={address} download="chart.png">
          <Download /> Download chart
        </a>
      </figcaption>
    </figure>
  );
}
