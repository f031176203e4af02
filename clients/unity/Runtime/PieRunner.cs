#if !UNITY_WEBGL // It has no threads, and no Microphone.
using System.IO;
using UnityEngine;

namespace PieHost
{
    /// <summary>Keeps a Runner: polls it, pauses it with the game, and gives it the microphone.</summary>
    [AddComponentMenu("Pie Host/Pie Runner")]
    public sealed class PieRunner : MonoBehaviour
    {
        const int LoopSeconds = 10;

        Runner runner;
        Conversation listener;
        AudioClip clip;
        int taken;

        /// <summary>Unless it was given another, its workspace and state are in the persistent data path.</summary>
        public Runner Runner => runner ?? Reinitialize(new Runner(
            Path.Combine(Application.persistentDataPath, "PieWorkspace"),
            Path.Combine(Application.persistentDataPath, "Pie")));

        /// <summary>Closes the Runner that it has, and keeps and returns this one.</summary>
        public Runner Reinitialize(Runner next)
        {
            OnDestroy();
            next.OnLog += Debug.LogWarning;
            return runner = next;
        }

        /// <summary>Streams the default microphone to a character, or to the Runner. False if it cannot.</summary>
        public bool BeginRecording(Conversation to = null, double maxSeconds = 20)
        {
            if (clip != null) CancelRecording();
            clip = Microphone.Start(null, true, LoopSeconds, 16000);
            if (clip == null) return false;
            (listener, taken) = (to ?? Runner, 0);
            var pcm = new Pcm { SampleRate = clip.frequency, Channels = clip.channels, Encoding = PcmEncoding.F32 };
            listener.BeginRecording(pcm, maxSeconds);
            return true;
        }

        /// <inheritdoc cref="Conversation.EndRecording"/>
        public void EndRecording(bool send = true, SpeechWording wording = null)
        {
            Stream();
            CloseMicrophone();
            listener?.EndRecording(send, wording);
        }

        /// <inheritdoc cref="Conversation.CancelRecording"/>
        public void CancelRecording()
        {
            CloseMicrophone();
            listener?.CancelRecording();
        }

        void Update()
        {
            Stream();
            runner?.Poll();
        }

        void OnApplicationPause(bool paused)
        {
            if (paused)
            {
                CloseMicrophone();
                runner?.Pause();
            }
            else
            {
                runner?.Unpause();
            }
        }

        // It waits, or the process would end before a host that stays had been told to stop the turns.
        void OnApplicationQuit() => runner?.Dispose();

        void OnDestroy()
        {
            CloseMicrophone();
            runner?.Close();
        }

        void Stream()
        {
            if (clip == null) return;
            var fresh = (Microphone.GetPosition(null) - taken + clip.samples) % clip.samples;
            if (fresh == 0) return;
            var samples = new float[fresh * clip.channels];
            clip.GetData(samples, taken); // It wraps around at the clip's end, as the recording does.
            taken = (taken + fresh) % clip.samples;
            listener.AppendAudio(samples);
        }

        void CloseMicrophone()
        {
            if (clip == null) return;
            Microphone.End(null);
            Destroy(clip);
            clip = null;
        }
    }
}
#endif
