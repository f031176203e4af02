"""The child process that plays sound."""

from pie_contracts import PieError
from pie_contracts.workers.voice import VoiceError
from pie_host_process.jobs import serve
from pie_voice.processes import portaudio
from pie_voice.processes.jobs import Sound
from pie_voice.wav import Wav


def _play(sound: Sound) -> None:
    sounddevice = portaudio.load(VoiceError.SPEAKERS_UNAVAILABLE)
    wav = Wav.parse(sound.wav)
    try:
        if wav.samples:
            with sounddevice.RawOutputStream(wav.rate, channels=wav.channels, dtype="int16") as stream:
                stream.write(wav.samples)
    except (sounddevice.PortAudioError, ValueError) as error:
        message = f"No speakers can be opened ({error}). Choose some in the system's sound settings."
        raise PieError(VoiceError.SPEAKERS_UNAVAILABLE, message) from None


if __name__ == "__main__":
    serve(Sound, _play)
