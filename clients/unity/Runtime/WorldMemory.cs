using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Serialization;
using Object = UnityEngine.Object;

namespace PieHost
{
    /// <summary>
    /// What Unity serializes across a reload of scripts for one epoch. It numbers objects itself, since instance ids
    /// are used again by the next session and are gone from Unity 6.6.
    /// </summary>
    [Serializable]
    sealed class WorldMemory
    {
        public string epoch = Guid.NewGuid().ToString("N");
        public double savedAt;
        [FormerlySerializedAs("shelf")] public GameObject trash;

        [SerializeField] List<Object> numbered = new List<Object>();
        [NonSerialized] Dictionary<Object, int> numbers;

        public Object this[int number] => numbered[number - 1];

        public int NumberOf(Object item)
        {
            if (numbers == null)
            {
                numbers = new Dictionary<Object, int>();
                for (var at = 0; at < numbered.Count; at++)
                {
                    if (numbered[at] is { } known) numbers[known] = at + 1;
                }
            }
            if (!numbers.TryGetValue(item, out var number))
            {
                numbered.Add(null);
                number = numbers[item] = numbered.Count;
            }
            numbered[number - 1] = item; // After play mode, an equal object stands in for the one that was here.
            return number;
        }
    }
}
